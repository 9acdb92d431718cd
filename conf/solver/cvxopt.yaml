cvxopt:
  _target_: svmbench.solvers.cvxopt.Cvxopt
