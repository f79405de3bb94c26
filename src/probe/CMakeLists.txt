# Part of the board build too: it needs the OpenCL headers and dlsym, and nothing else of clwhy.
clwhy_module(probe clwhy_opencl ${CMAKE_DL_LIBS})
