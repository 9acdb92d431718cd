# @package _global_
# The classic study: four kernels on the sepals of all 150 flowers.
defaults:
  - override /dataset: iris_sepal
  - override /solver: [smo, qp, sklearn]

kernel: [linear, rbf, poly, sigmoid]
C: [0.1, 1, 10, 100]
gamma: [0.1, 0.5, 1]
test_size: 0
