"""A primal-dual interior-point solver in the manner of cvxopt. docs/method.md derives it."""

from svmbench.solvers.qp.solver import QP

__all__ = ["QP"]
