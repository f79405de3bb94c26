find_package(Threads REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
clwhy_module(replay clwhy_collect clwhy_diagnose clwhy_model clwhy_opencl clwhy_probe clwhy_text
             Threads::Threads ${ZIP_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(repro/readme.cpp PROPERTIES
                            COMPILE_DEFINITIONS CLWHY_VERSION="${PROJECT_VERSION}")
