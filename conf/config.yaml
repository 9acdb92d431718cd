defaults:
  - schema
  - dataset: iris
  - solver: [auto]
  - rules: ng
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

# The grid. Each is a value, a list, LOW..HIGH (one per power of ten) or LOW..HIGH:N.
kernel: null # rbf, or the only kernel that the solver has
C: null # 0.01..1000
gamma: null # powers of four around 1 / the total variance of the features
degree: 3
coef0: 0
features: none
n_components: null # as many as memory and time allow, up to 2,000
follow_advice: false

tol: 1e-3
cache_size: 200
max_iter: -1

scale: standard
cv: 5
test_size: 0.2
seed: 0
scoring: accuracy
class_weight: null
refit: all

timeout: 1800
n_jobs: -1
cluster: null
resume: false
output_dir: null

hydra:
  # A sweep makes its own folder, and only once its input has been checked.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: outputs/multirun/${now:%Y%m%d-%H%M%S}
    subdir: .
