clwhy_unit_tests(trace clwhy_trace)
