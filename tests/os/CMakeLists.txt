clwhy_unit_tests(os clwhy_os)
