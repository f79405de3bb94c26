clwhy_example(stalls)
