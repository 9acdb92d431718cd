"""The report's statistics."""

import math
from collections.abc import Sequence

from scipy.special import ndtri, stdtr

LEVEL = 0.05
TEST_NAME = "corrected resampled t-test (Nadeau and Bengio)"


def wilson_interval(correct: int, total: int) -> tuple[float, float]:
    """Wilson's score interval for a proportion, at confidence 1 − LEVEL."""
    z = float(ndtri(1 - LEVEL / 2))
    centre = (correct + z * z / 2) / (total + z * z)
    half = z * math.sqrt(correct * (total - correct) / total + z * z / 4) / (total + z * z)
    return max(0.0, centre - half), min(1.0, centre + half)


def corrected_t_test(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The two-sided p-value that two runs scored on the same folds are equally good.

    Training folds overlap, so the variance of the mean difference is taken as
    (1/k + n_test/n_train) s² instead of s²/k. With k folds, n_test/n_train is 1/(k − 1).
    """
    k = len(first)
    if k < 2 or len(second) != k:
        return None
    differences = [a - b for a, b in zip(first, second, strict=True)]
    if not all(map(math.isfinite, differences)):
        return None
    mean = math.fsum(differences) / k
    variance = math.fsum((d - mean) ** 2 for d in differences) / (k - 1)
    if abs(mean) < 1e-12:
        return 1.0
    if variance == 0:
        return 0.0
    t = mean / math.sqrt((1 / k + 1 / (k - 1)) * variance)
    return float(2 * stdtr(k - 1, -abs(t)))


def performance_ratios(problems: Sequence[dict[str, float]]) -> dict[str, list[float]]:
    """Dolan and Moré's ratios, sorted: each solver's cost over the lowest cost on the same problem.

    A problem maps the solvers that tried it to their costs. A failure costs infinity.
    """
    ratios: dict[str, list[float]] = {}
    for costs in problems:
        lowest = min(costs.values())
        for solver, cost in costs.items():
            ratios.setdefault(solver, []).append(cost / lowest if math.isfinite(cost) else math.inf)
    return {solver: sorted(values) for solver, values in ratios.items()}
