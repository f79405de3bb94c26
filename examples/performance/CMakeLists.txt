clwhy_example(performance)
