find_package(Threads REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
clwhy_module(replay clwhy_diagnose clwhy_model clwhy_opencl clwhy_text Threads::Threads
             ${ZIP_LIBRARY} ${CMAKE_DL_LIBS})
