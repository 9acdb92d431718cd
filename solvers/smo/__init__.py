"""Sequential minimal optimisation in two levels. docs/method.md derives it."""

from svmbench.solvers.smo.solver import SMO

__all__ = ["SMO"]
