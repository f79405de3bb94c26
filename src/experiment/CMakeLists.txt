find_package(Threads REQUIRED)
clwhy_module(experiment clwhy_collect clwhy_model clwhy_opencl clwhy_probe clwhy_text Threads::Threads)
clwhy_optimise_lightly(clwhy_experiment)
