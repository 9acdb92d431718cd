logistic:
  _target_: sklearn.linear_model.LogisticRegression
  kernels: [linear]
  max_iter: 10000
  n_jobs: null # deprecated there, so the sweep must not set it
