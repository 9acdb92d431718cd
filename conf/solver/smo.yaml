smo:
  _target_: svmbench.solvers.smo.SMO
