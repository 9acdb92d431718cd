"""The interior-point loop, and the crossover that puts multipliers exactly on their bounds."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import bias_interval
from svmbench.solvers.qp.steps import BoxQP, NewtonSystem, Point, starting_point
from svmbench.solvers.threads import stop_if_abandoned

PATIENCE = 4
Steps = Callable[[BoxQP, Point], Iterator[Point]]


class Vertex(NamedTuple):
    beta: Array
    violation: float
    iterations: int


def minimise(qp: BoxQP, steps: Steps, tol: float, most_steps: int) -> Vertex:
    """Step until the crossover lands on the optimum, or return the best that it found."""
    before = starting_point(qp)
    best = Vertex(before.beta, np.inf, 0)
    iteration = 0
    for iteration, point in zip(range(1, most_steps + 1), steps(qp, before), strict=False):
        stop_if_abandoned()
        relative_gap = point.gap / np.abs(point.beta).sum()
        if not np.isfinite(relative_gap):
            break
        if relative_gap < min(max(tol / 10, 1e-4), 1e-3) or iteration == most_steps:
            beta = _cross_over(qp, point, before)
            gradient = qp.gradient(beta)
            if (violation := _violation(qp, beta, gradient)) < best.violation:
                best = Vertex(beta, violation, iteration)
            # Well under tol, and under the outputs' own spread, so that the support vectors are right.
            goal = 1e-2 * tol * min(1.0, float(np.ptp(qp.p - gradient)))
            if best.violation <= max(goal, 1e-14) or relative_gap < 1e-18:
                break
            if relative_gap < 1e-10 and iteration >= best.iterations + PATIENCE:  # at the limit of float64
                break
        if best.violation == np.inf:
            best = Vertex(point.beta, np.inf, iteration)
        before = point
    if best.violation > tol:
        beta = _rounded(qp, before, tol)
        if (violation := _violation(qp, beta, qp.gradient(beta))) <= tol:
            return Vertex(beta, violation, iteration)
    return best._replace(iterations=iteration)


def _rounded(qp: BoxQP, point: Point, tol: float) -> Array:
    """Fix only the multipliers that are pressed hard against a bound.

    With w near 0, as for a rare class inside a common one, the optimum is a whole face, and the crossover
    cannot tell which bounds are active.
    """
    pressed = point.multiplier > tol / 4
    beta = np.where(pressed[0], qp.lower, np.where(pressed[1], qp.upper, point.beta))
    imbalance, room = qp.total - beta.sum(), np.minimum(beta - qp.lower, qp.upper - beta)
    return beta + imbalance / room.sum() * room if abs(imbalance) < room.sum() else beta


def _violation(qp: BoxQP, beta: Array, gradient: Array) -> float:
    least, most = bias_interval(beta, gradient, qp.lower, qp.upper)
    return least - most if abs(beta.sum() - qp.total) <= 1e-10 * np.abs(beta).sum() else np.inf


def _cross_over(qp: BoxQP, point: Point, before: Point) -> Array:
    """Fix the multipliers that are heading for a bound, and solve for the rest.

    At an active bound the slack shrinks faster than its multiplier. That test needs no cut-off, so it
    holds at any scale of C and of the data.
    """
    shrinking = point.slack / before.slack
    active = (shrinking < point.multiplier / before.multiplier) & (point.slack <= point.slack[::-1])
    beta = np.where(active[0], qp.lower, np.where(active[1], qp.upper, point.beta))
    free = np.flatnonzero(~(active[0] | active[1]))
    if len(free):
        K = qp.K.restricted(free)
        system = NewtonSystem(K, point.stiffness[free] + 1e-12 * K.scale)
        residual = qp.gradient(beta)[free]
        for _ in range(3):
            change = system.step(residual, qp.total - beta.sum())
            beta[free] += change
            residual -= K.times(change)
    return np.clip(beta, qp.lower, qp.upper)
