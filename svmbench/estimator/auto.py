"""`solver="auto"`: SMO is quick on most problems, and the interior point's time does not depend on C."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from svmbench.solvers.problem import DualProblem, Solution
from svmbench.solvers.qp import QP
from svmbench.solvers.smo import SMO

LARGEST_ORDER = 3000  # of a matrix that qp would factor
SMALL = 400  # rows; here qp's time is all overhead


@dataclass(frozen=True)
class Auto:
    thread_safe: ClassVar[bool] = True

    def solve(self, problem: DualProblem) -> Solution:
        return self.solve_path([problem])[0]

    def solve_path(self, problems: Sequence[DualProblem]) -> list[Solution]:
        first = problems[0]
        n, n_features = len(first.y), first.samples.X.shape[1]
        low_rank = first.kernel.name == "linear" and 4 * n_features <= n and n_features <= LARGEST_ORDER
        if low_rank and n > SMALL:
            return [QP().solve(problem) for problem in problems]
        if first.max_iter >= 0 or n > LARGEST_ORDER or not first.kernel.always_convex:
            return SMO().solve_path(problems)
        # SMO gets about the time that qp would need.
        steps = 30_000 + (0 if low_rank else n**3 // 500 + 10 * n**2)
        tried = SMO(budget=steps).solve_path(problems)
        return [s if s.converged else _second_opinion(p, s) for p, s in zip(problems, tried, strict=True)]


def _second_opinion(problem: DualProblem, unfinished: Solution) -> Solution:
    solution = QP().solve(problem)
    return solution if solution.converged else unfinished
