find_library(ZSTD_LIBRARY zstd REQUIRED)
clwhy_module(trace clwhy_os ${ZSTD_LIBRARY})
