"""SMO's stopping logic: descend in float32, check in float64, and go on in float64 where needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import ILL_CONDITIONED, OVERFLOW, DualProblem, Solution, bias_interval, optimal_bias
from svmbench.solvers.smo.descent import Descent
from svmbench.solvers.smo.precision import error_scales, gradient_is_accurate
from svmbench.solvers.smo.rounds import CONVERGED
from svmbench.solvers.smo.state import Iterate
from svmbench.solvers.threads import blas_threads

UNIT = 2.0**-24  # the rounding error of a float32 below one
REFINEMENTS = 3  # at each precision
FLAT_OUTPUTS = 1e-2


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
        path = None
        for problem in problems:
            with blas_threads(1):
                path = path or _Path(problem, rows_are_reused=len(problems) > 1)
                solution = path.solve(problem, self._steps_for(problem))
            yield solution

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
        self._error_scales = error_scales(problem.kernel, self._descent.source.norms)
        self._exact_at = self._beta.copy()
        worst = self._error_scales.max()
        if dtype is np.float32 and not worst < (1e-2 if problem.kernel.name == "rbf" else 1e3):
            self._use(problem, np.float64)
        elif not worst < 1e280:
            raise ValueError(OVERFLOW)

    def solve(self, problem: DualProblem, budget: int) -> Solution:
        iterate = Iterate(self._beta, self._gradient, *problem.bounds())
        converged, steps = self._descend(problem, iterate, problem.tol, budget)
        outputs = problem.y - iterate.gradient
        if converged and 0 < (spread := outputs.max() - outputs.min()) < FLAT_OUTPUTS:
            # At a tiny C any choice of support vectors meets tol, so ask for it relative to the outputs.
            finer = max(problem.tol * spread, 1e-14)
            steps += self._descend(problem, iterate, finer, min(budget - steps, 100 * len(outputs)))[1]
            converged = bool(np.subtract(*bias_interval(*iterate)) <= 1.5 * problem.tol)
        if problem.kernel.name == "linear":  # its points were centred, which shifts the gradient
            iterate.gradient[:] = problem.y - problem.kernel_times(iterate.beta)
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

    def _sharpened(self, problem: DualProblem, iterate: Iterate, errors: Array, tol: float) -> bool:
        """With a large gamma, a few points far from the origin cause most of the error. Mend just those."""
        if problem.kernel.name != "rbf" or errors.max() <= tol / 4 or len(errors) < 500:
            return False
        worst = np.flatnonzero((errors > tol / 16) & (self._error_scales > 4 * UNIT))
        few = 0 < len(worst) <= np.count_nonzero(iterate.beta) // 4
        if not (few and self._descent.sharpen(iterate, worst, (iterate.beta - self._exact_at)[worst])):
            return False
        self._exact_at[worst], self._error_scales[worst] = iterate.beta[worst], UNIT
        return True

    def _descend(self, problem: DualProblem, iterate: Iterate, tol: float, budget: int) -> tuple[bool, int]:
        steps = refinements = 0
        while True:
            single = self._descent.dtype is np.float32
            # Noise can keep float32 going for ever, so it is checked from time to time.
            allowed = min(budget - steps, 1_000_000 + steps) if single else budget - steps
            outcome, taken = self._descent.run(iterate, tol, allowed)
            steps += taken
            errors = np.abs(iterate.beta - self._exact_at) * self._error_scales
            if outcome == CONVERGED and single and self._sharpened(problem, iterate, errors, tol):
                continue
            if outcome == CONVERGED and gradient_is_accurate(problem, iterate, errors, tol):
                return True, steps

            iterate.gradient[:] = problem.y - problem.kernel_times(iterate.beta)
            self._exact_at = iterate.beta.copy()
            least, most = bias_interval(*iterate)
            if least - most <= (1.5 * tol if outcome == CONVERGED else tol):
                return True, steps
            refinements += 1
            if steps >= budget or (refinements >= REFINEMENTS and not single):
                return False, steps
            if single and (outcome != CONVERGED or refinements >= REFINEMENTS):
                refinements = 0
                self._use(problem, np.float64)
