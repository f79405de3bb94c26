# Part of the board build too: it needs the OpenCL headers, and no OpenCL library to link.
clwhy_module(probe clwhy_opencl clwhy_os)
