clwhy_unit_tests(model clwhy_model)
