"""SMO's stopping logic: descend in float32, check in float64, and go on in float64 where needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svmbench.solvers.problem import ILL_CONDITIONED, OVERFLOW, DualProblem, Solution, bias_interval, optimal_bias
from svmbench.solvers.smo.descent import Descent
from svmbench.solvers.smo.precision import RoundingLedger, tolerance_for
from svmbench.solvers.smo.rounds import CONVERGED
from svmbench.solvers.smo.small import solve_batch
from svmbench.solvers.smo.state import Iterate
from svmbench.solvers.threads import blas_threads

REFINEMENTS = 3  # at each precision


@dataclass(frozen=True)
class SMO:
    budget: int | None = None  # steps, when max_iter is −1; None: enough for any well-scaled problem
    thread_safe: ClassVar[bool] = True

    def solve(self, problem: DualProblem) -> Solution:
        return self.solve_path([problem])[0]

    def solve_path(self, problems: Sequence[DualProblem]) -> list[Solution]:
        return list(self.path(problems))

    def path(self, problems: Sequence[DualProblem]) -> Iterator[Solution]:
        """Each C starts from the last one's multipliers, and finds its kernel rows cached."""
        path = final = None
        for problem in problems:
            if final:
                yield final
                continue
            with blas_threads(1):
                path = path or _Path(problem, rows_are_reused=len(problems) > 1)
                solution = path.solve(problem, self._steps_for(problem))
            yield solution
            if solution.converged and (solution.alpha < problem.C).all():  # a larger C would change nothing
                final = replace(solution, iterations=0)

    solve_batch = staticmethod(solve_batch)

    def _steps_for(self, problem: DualProblem) -> int:
        return problem.max_iter if problem.max_iter >= 0 else self.budget or 30_000_000 + 1000 * len(problem.y)


class _Path:
    def __init__(self, problem: DualProblem, rows_are_reused: bool) -> None:
        self._rows_are_reused = rows_are_reused
        self._beta, self._gradient = np.zeros(len(problem.y)), problem.y.copy()
        self._use(problem, np.float64 if problem.kernel.name == "precomputed" else np.float32)

    def _use(self, problem: DualProblem, dtype: Any) -> None:
        """Take this precision from here on. The gradient must be exact."""
        self._descent = Descent(problem, dtype, self._rows_are_reused)
        self._ledger = RoundingLedger(problem, self._descent, self._beta)
        worst = self._ledger.worst_value
        # Other kernels' errors grow with the values themselves, and the multipliers shrink to match.
        if dtype is np.float32 and not worst < (1e-2 if problem.kernel.name == "rbf" else 1e3):
            self._use(problem, np.float64)
        elif not worst < 1e280:
            raise ValueError(OVERFLOW)

    def solve(self, problem: DualProblem, budget: int) -> Solution:
        iterate = Iterate(self._beta, self._gradient, *problem.bounds())
        converged, steps = self._descend(problem, iterate, problem.tol, budget)
        outputs = problem.y - iterate.gradient
        if converged and (finer := tolerance_for(outputs.max() - outputs.min(), float(problem.tol))) < problem.tol:
            steps += self._descend(problem, iterate, finer, min(budget - steps, 100 * len(outputs)))[1]
            converged = bool(np.subtract(*bias_interval(*iterate)) <= 1.5 * problem.tol)
        if problem.kernel.name == "linear":  # its points were centred, which shifts the gradient
            self._ledger.settle(problem, iterate, None)
        reason = f"used its {budget:,} steps" if steps >= budget else "stalled at the limit of float64"
        return Solution(
            alpha=np.abs(iterate.beta),
            bias=optimal_bias(*iterate),
            iterations=steps,
            converged=converged,
            message="" if converged else f"SMO {reason} before it reached tol. {ILL_CONDITIONED}",
            squared_weight_norm=float(iterate.beta @ (problem.y - iterate.gradient)),
            chosen="smo",
        )

    def _descend(self, problem: DualProblem, iterate: Iterate, tol: float, budget: int) -> tuple[bool, int]:
        steps = refinements = 0
        while True:
            single, ledger = self._descent.dtype is np.float32, self._ledger
            # Noise can keep float32 going for ever, so it gets a limited number of steps.
            allowed = min(budget - steps, 1_000_000 + 100 * len(problem.y)) if single else budget - steps
            outcome, taken = self._descent.run(iterate, tol, allowed)
            steps += taken
            doubtful = None
            if outcome == CONVERGED:
                if single and ledger.mend_outliers(problem, iterate, tol):
                    continue
                if (doubtful := ledger.doubtful_rows(problem, iterate, tol)) is None:
                    return True, steps

            refinements += 1
            gives_up = refinements >= REFINEMENTS or (single and outcome != CONVERGED)
            ledger.settle(problem, iterate, None if gives_up else doubtful)
            least, most = bias_interval(*iterate)
            if least - most <= (1.5 * tol if outcome == CONVERGED else tol):
                return True, steps
            if steps >= budget or (gives_up and not single):
                return False, steps
            if gives_up:
                refinements = 0
                self._use(problem, np.float64)
