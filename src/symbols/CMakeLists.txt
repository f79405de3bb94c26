find_library(DW_LIBRARY dw REQUIRED)
find_library(ELF_LIBRARY elf REQUIRED)
clwhy_module(symbols clwhy_trace ${DW_LIBRARY} ${ELF_LIBRARY})
