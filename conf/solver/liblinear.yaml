# Squared hinge loss and a penalised bias: a neighbour of our problem, so it is not graded.
liblinear:
  _target_: sklearn.svm.LinearSVC
  kernels: [linear]
  max_iter: 10000
