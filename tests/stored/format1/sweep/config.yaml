settings:
  dataset:
    source: file
    path: plants.csv
    test_path: null
    target: health
    groups: null
    drop: []
    categorical: []
    encoding: null
    name: null
    id: null
  solvers:
  - name: smo
    config:
      _target_: svmbench.solvers.smo.SMO
    kernels: null
  - name: sklearn
    config:
      _target_: sklearn.svm.SVC
    kernels: null
  grid:
    kernel: null
    C:
    - 1.0
    - 10.0
    gamma:
    - 0.5
    degree:
    - 3
    coef0:
    - 0.0
    features:
    - none
    n_components: null
  rules:
    few_features: 1000
    moderate_examples: 10000
    many_examples: 50000
    comparable: 0.1
  follow_advice: false
  tol: 0.001
  cache_size: 200.0
  max_iter: -1
  scale: standard
  cv: 5
  test_size: 0.2
  seed: 0
  scoring: accuracy
  class_weight: null
  refit: all
name: null
timeout: 1800.0
n_jobs: -1
