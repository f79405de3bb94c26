find_library(ZIP_LIBRARY zip REQUIRED)
clwhy_module(repro clwhy_experiment clwhy_diagnose ${ZIP_LIBRARY})
clwhy_optimise_lightly(clwhy_repro)
