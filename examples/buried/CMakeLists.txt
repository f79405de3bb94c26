clwhy_example(buried)
