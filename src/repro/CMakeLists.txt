find_library(ZIP_LIBRARY zip REQUIRED)
find_package(ZLIB REQUIRED)  # for a static libzip
clwhy_module(repro clwhy_experiment clwhy_diagnose ${ZIP_LIBRARY} ZLIB::ZLIB)
clwhy_optimise_lightly(clwhy_repro)
