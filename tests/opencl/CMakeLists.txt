clwhy_unit_tests(opencl clwhy_opencl)
