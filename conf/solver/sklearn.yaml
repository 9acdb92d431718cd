sklearn:
  _target_: sklearn.svm.SVC
