clwhy_module(report clwhy_diagnose)
