"""Many small problems in one compiled call. One at a time, Python's share would outweigh their steps.

Each is a single block in float64, so nothing is cached and no rounding needs mending.
"""

import numpy as np

from svmbench.solvers.compiled import borrowed, compiled, inner
from svmbench.solvers.kernels import Array, Formula, kernel_row, squared_norms
from svmbench.solvers.problem import ProblemBatch, SolutionBatch, bias_interval, optimal_bias
from svmbench.solvers.smo.block import LANES, solve_block
from svmbench.solvers.smo.precision import error_factors, tolerance_for
from svmbench.solvers.smo.state import N_COUNTS, SIZE, WIDTH, Block, Cache, Iterate

MOST_STEPS = 20_000  # a problem that needs more is left to the general solver


def solve_batch(batch: ProblemBatch) -> SolutionBatch:
    kernel, X = batch.kernel, batch.samples.X

    def prepare() -> tuple[Array, Array]:
        points = np.subtract(X, X.mean(axis=0) if kernel.name == "rbf" else 0.0, dtype=np.float64, order="C")
        return points, squared_norms(points)

    points, norms = batch.samples.derived(("exact", kernel.name == "rbf"), prepare)
    shape = len(batch.Cs), len(batch.starts) - 1
    found = SolutionBatch(
        np.zeros((shape[0], len(batch.y))),
        np.zeros(shape),
        np.zeros(shape, np.int64),
        np.zeros(shape),
        np.ones(shape[1], bool),
    )
    by_row, by_column = error_factors(kernel, norms)
    error = float(by_row.max()) * float(by_column.max())
    if not error < 1e100:
        found.solved[:] = False
        return found
    room = -(-int(np.diff(batch.starts).max()) // LANES) * LANES
    places, reals = np.arange(room), np.empty(room)
    cache = Cache(np.empty((0, 0)), places, places, False)
    block = Block(
        places,
        places,
        places,
        np.zeros(room**2),
        reals,
        np.ones(room, bool),
        places,
        reals,
        reals,
        np.zeros(N_COUNTS, np.int64),
    )
    problems = batch.rows, batch.starts, batch.y, batch.weights, batch.Cs
    _solve_each(kernel.formula, points, norms, *problems, float(batch.tol), error, cache, block, found)
    return found


@compiled
def _solve_each(
    formula: Formula,
    points: Array,
    norms: Array,
    rows: Array,
    starts: Array,
    y: Array,
    weights: Array,
    Cs: Array,
    tol: float,
    error: float,
    cache: Cache,
    block: Block,
    found: SolutionBatch,
) -> None:
    points, y, cache, block = borrowed((points, y, cache, block))
    room = len(block.members)
    taken, taken_norms, products = np.empty((room, points.shape[1])), np.empty(room), np.empty(room * room)
    iterate, moved = Iterate(np.empty(room), np.empty(room), np.empty(room), np.empty(room)), np.empty(room)
    beta, g, lower, upper = iterate
    for problem in range(len(starts) - 1):
        first, n = starts[problem], starts[problem + 1] - starts[problem]
        width = (n + LANES - 1) // LANES * LANES
        block.counts[SIZE], block.counts[WIDTH] = n, width
        for t in range(width):
            beta[t] = g[t] = lower[t] = upper[t] = block.diagonal[t] = 0
        for t in range(n):
            point, taken_norms[t] = points[rows[first + t]], norms[rows[first + t]]
            for feature in range(len(point)):
                taken[t, feature] = point[feature]
        K, dots = block.kernel[: width * width].reshape((width, width)), products[: n * n].reshape((n, n))
        np.dot(taken[:n], taken[:n].T, dots)
        for t in range(n):
            kernel_row(formula, dots[t], taken_norms[t], taken_norms, K[t][:n])
            block.diagonal[t] = K[t, t]

        for c in range(len(Cs)):
            for t in range(n):
                bound = Cs[c] * weights[first + t] * y[first + t]
                lower[t], upper[t] = min(bound, 0.0), max(bound, 0.0)
            while found.solved[problem]:
                spread, norm, total = _refresh(K, y[first : first + n], beta, g)
                least, most = bias_interval(beta[:n], g, lower, upper)
                goal = tolerance_for(spread, tol)
                if least - most <= goal and total * error <= tol / 2:
                    found.bias[c, problem] = optimal_bias(beta[:n], g, lower, upper)
                    found.squared_weight_norms[c, problem] = norm
                    break
                left = MOST_STEPS - found.iterations[c, problem]
                steps = solve_block(iterate, cache, block, (least + most) / 2, 0.8 * goal, left, moved)
                found.iterations[c, problem] += steps
                found.solved[problem] = steps > 0
                for t in range(n):
                    beta[t] = moved[t]
            for t in range(n):
                found.beta[c, first + t] = beta[t]


@inner
def _refresh(K: Array, y: Array, beta: Array, g: Array) -> tuple[float, float, float]:
    """Recompute the gradient. Returns the outputs' spread, ‖w‖² and Σα."""
    for t in range(len(y)):
        g[t] = y[t]
    for j in range(len(y)):
        amount = beta[j]
        for t in range(len(y) if amount else 0):
            g[t] -= amount * K[j, t]
    lowest, highest, norm, total = np.inf, -np.inf, 0.0, 0.0
    for t in range(len(y)):
        output = y[t] - g[t]
        lowest, highest = min(lowest, output), max(highest, output)
        norm, total = norm + beta[t] * output, total + abs(beta[t])
    return highest - lowest, norm, total
