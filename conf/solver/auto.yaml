auto:
  _target_: svmbench.estimator.auto.Auto
