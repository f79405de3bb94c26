clwhy_unit_tests(text clwhy_text)
