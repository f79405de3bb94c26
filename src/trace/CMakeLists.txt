find_library(ZSTD_LIBRARY zstd REQUIRED)
clwhy_module(trace ${ZSTD_LIBRARY})
