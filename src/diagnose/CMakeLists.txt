clwhy_module(diagnose clwhy_model)
