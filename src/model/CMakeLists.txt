clwhy_module(model clwhy_trace clwhy_opencl clwhy_text)
