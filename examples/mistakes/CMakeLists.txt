clwhy_example(mistakes)
