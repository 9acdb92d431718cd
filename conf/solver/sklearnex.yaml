sklearnex:
  _target_: sklearnex.svm.SVC
