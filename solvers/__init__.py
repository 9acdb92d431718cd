"""The mathematics: the dual problem, kernels, the solvers and the grader."""
