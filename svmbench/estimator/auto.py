"""`solver="auto"`: SMO is quick on most problems, and the interior point's time does not depend on C."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from svmbench.solvers.problem import DualProblem, Solution
from svmbench.solvers.qp import QP
from svmbench.solvers.smo import SMO

LARGEST_ORDER = 3000  # of a matrix that qp would factor
MOST_CELLS = 100_000_000  # of tall data that SMO may copy for a first try
SMALL = 400  # rows; here qp's time is all overhead


@dataclass(frozen=True)
class Auto:
    thread_safe: ClassVar[bool] = True
    solve_batch = staticmethod(SMO.solve_batch)

    def solve(self, problem: DualProblem) -> Solution:
        return self.solve_path([problem])[0]

    def solve_path(self, problems: Sequence[DualProblem]) -> list[Solution]:
        steps = _steps_before_qp(problems[0])
        if steps == 0:
            return [QP().solve(problem) for problem in problems]
        if steps is None or problems[0].max_iter >= 0:
            return SMO().solve_path(problems)
        solutions: list[Solution] = []
        for solution in SMO(budget=steps).path(problems):
            if not solution.converged:  # and a larger C would be harder still
                rest = [QP().solve(problem) for problem in problems[len(solutions) :]]
                return [*solutions, rest[0] if rest[0].converged else solution, *rest[1:]]
            solutions.append(solution)
        return solutions


def _steps_before_qp(problem: DualProblem) -> int | None:
    """SMO gets a part of the time that qp would need. None: qp is out of the question."""
    n, n_features = len(problem.y), problem.samples.X.shape[1]
    if problem.kernel.name == "linear" and 4 * n_features <= n and n_features <= LARGEST_ORDER:
        if n <= SMALL:
            return 30_000
        if n_features <= 100 or n * n_features > MOST_CELLS:
            return 0
        # With many rows qp screens them, so SMO wins only where the support vectors are few.
        return 10 * n + n * n_features**2 // 20_000 if n <= 20_000 else 20 * n_features
    if n > LARGEST_ORDER or not problem.kernel.always_convex:
        return None
    return 30_000 + n**3 // 1000 + 2 * n**2
