qp:
  _target_: svmbench.solvers.qp.QP
