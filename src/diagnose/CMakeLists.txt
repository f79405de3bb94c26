find_package(Threads REQUIRED)
clwhy_module(diagnose clwhy_model Threads::Threads)
