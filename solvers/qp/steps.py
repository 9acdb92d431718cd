"""Interior-point steps for: minimise ½βᵀKβ − pᵀβ with Σβ = total and lower ≤ β ≤ upper.

Each bound has a slack s and a multiplier z, and the steps drive every s·z to zero together. Row 0 of
`slack` and `multiplier` belongs to the lower bounds, and row 1 to the upper.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.qp.curvature import Curvature, Solve

SIDES = np.array([[1.0], [-1.0]])  # how the two slacks move with β
TO_BOUNDARY = 0.995


@dataclass(frozen=True)
class BoxQP:
    K: Curvature
    p: Array
    lower: Array
    upper: Array
    total: float = 0.0

    def gradient(self, beta: Array) -> Array:
        return self.p - self.K.times(beta)


class Point(NamedTuple):
    beta: Array
    slack: Array
    multiplier: Array

    @property
    def gap(self) -> float:
        return float(np.vdot(self.slack, self.multiplier))

    @property
    def stiffness(self) -> Array:
        """The diagonal that is left of the box once slacks and multipliers are eliminated."""
        ratios = self.multiplier / self.slack
        return ratios[0] + ratios[1]


class NewtonSystem:
    """Solves (K + D)Δ + bias·1 = r with ΣΔ given, from one factorisation."""

    def __init__(self, K: Curvature, diagonal: Array, shift: float = 0.0) -> None:
        # A shift makes the matrix definite when rounding, or an indefinite kernel, leaves it short.
        least = 1e-14 * K.scale
        solve: Solve | None
        while (solve := K.factor(diagonal + (shift + least))) is None:
            shift = max(8 * shift, 1e3 * least)
            if not np.isfinite(shift):
                raise FloatingPointError
        self.shift, self._solve = shift, solve
        self._response = solve(np.ones(len(diagonal)))
        self._response /= self._response.sum()

    def step(self, residual: Array, imbalance: float) -> Array:
        # Take out the likely bias first: the rest is small, and so is its rounding error.
        free_step = self._solve(residual - residual @ self._response)
        return free_step + (imbalance - free_step.sum()) * self._response


def starting_point(qp: BoxQP) -> Point:
    """Inside the box, on the equality and perfectly centred."""
    width = qp.upper - qp.lower
    if qp.total:
        beta = qp.lower + width * (qp.total - qp.lower.sum()) / width.sum()
    else:  # near zero where the box is huge
        rising = qp.upper > 0
        alpha = np.minimum(width / 2, 1e4 / qp.K.scale)
        sums = np.where(rising, alpha[rising].sum(), alpha[~rising].sum())
        beta = np.where(rising, alpha, -alpha) * sums.min() / sums
    slack = np.array([beta - qp.lower, qp.upper - beta])
    return Point(beta, slack, (1 + qp.gradient(beta).std() / 10) * slack.min(axis=0).mean() / slack)


def _longest(values: Array, change: Array) -> float:
    """The step, at most 1, that keeps `values` positive."""
    return TO_BOUNDARY / max(-float((change / values).min()), TO_BOUNDARY)


def _direction(qp: BoxQP, at: Point, gradient: Array, system: NewtonSystem, aim: Array | float) -> Point:
    """Newton's direction towards s·z = aim."""
    push = aim / at.slack
    beta = system.step(gradient + push[0] - push[1], qp.total - at.beta.sum())
    slack = SIDES * beta
    return Point(beta, slack, push - at.multiplier * (1 + slack / at.slack))


def _moved(at: Point, by: Point, primal: float, dual: float) -> Point:
    return Point(at.beta + primal * by.beta, at.slack + primal * by.slack, at.multiplier + dual * by.multiplier)


def _reach(at: Point, by: Point) -> float:
    return min(_longest(at.slack, by.slack), _longest(at.multiplier, by.multiplier))


def _advanced(at: Point, by: Point) -> Point:
    length = _reach(at, by)
    return _moved(at, by, length, length)


def mehrotra_steps(qp: BoxQP, at: Point) -> Iterator[Point]:
    """Mehrotra's predictor-corrector, for a convex problem."""
    while True:
        gradient, system, gap = qp.gradient(at.beta), NewtonSystem(qp.K, at.stiffness), at.gap
        predictor = _direction(qp, at, gradient, system, 0.0)
        centre = (_advanced(at, predictor).gap / gap) ** 3 * gap / at.slack.size
        aim = centre - predictor.slack * predictor.multiplier
        by = _direction(qp, at, gradient, system, aim)
        for _ in range(qp.K.correctors):
            # Gondzio: look further than the step can go, and pull the products that stray back to the centre.
            reach = _reach(at, by)
            further = min(1.0, 1.3 * reach + 0.2)
            trial = _moved(at, by, further, further)
            products = trial.slack * trial.multiplier
            aim = aim + np.maximum(np.clip(products, centre / 10, centre * 10) - products, -10 * centre)
            if reach > 0.9 or _reach(at, longer := _direction(qp, at, gradient, system, aim)) < 1.01 * reach:
                break
            by = longer
        corrected = _advanced(at, by)
        if corrected.gap > 0.95 * gap:
            # The correction can make the iterates cycle. A plain step back to the centre ends that.
            corrected = _advanced(at, _direction(qp, at, gradient, system, 0.5 * gap / at.slack.size))
        at = corrected
        yield at


def descent_steps(qp: BoxQP, at: Point) -> Iterator[Point]:
    """For an indefinite kernel: every step lowers the barrier function, so the iterates cannot cycle."""
    barrier, shift = at.gap / at.slack.size, 0.0
    while True:
        gradient = qp.gradient(at.beta)
        system = NewtonSystem(qp.K, at.stiffness, shift / 4)
        by = _direction(qp, at, gradient, system, barrier)
        slope, bend = gradient @ by.beta, by.beta @ qp.K.times(by.beta)
        relative = by.slack / at.slack
        promised = slope + barrier * relative.sum()
        length = _longest(at.slack, by.slack)
        for _ in range(30):
            fall = length * slope - length**2 * bend / 2 + barrier * np.log1p(length * relative).sum()
            if fall >= 1e-4 * length * promised:
                break
            length /= 2
        at = _moved(at, by, length, _longest(at.multiplier, by.multiplier))
        shift = system.shift
        if promised < 0.01 * barrier * len(gradient):  # lowered any sooner, it strands points at the wrong bound
            barrier /= 10
        yield at
