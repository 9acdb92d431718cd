"""From the grid to the list of runs, and what they will cost."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

import psutil

from svmbench.engine.backends import Backend
from svmbench.errors import UserError
from svmbench.recommender import EXACT_REACH, Profile, default_components, gamma_grid, grid_for
from svmbench.records import Run
from svmbench.settings import Grid, Settings

MOST_RUNS = 100_000
DEFAULT_C = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
KERNEL_PARAMETERS = {
    "linear": (),
    "rbf": ("gamma",),
    "poly": ("gamma", "degree", "coef0"),
    "sigmoid": ("gamma", "coef0"),
}


def plan_runs(settings: Settings, backends: Mapping[str, Backend], profile: Profile, rule: int) -> list[Run]:
    """Solver by solver, with the runs that differ only in C side by side."""
    grids = _advised_grids(settings.grid, profile, rule) if settings.follow_advice else [settings.grid]

    def candidates() -> Iterator[Run]:
        for backend, grid in product(backends.values(), grids):
            runs = _runs(backend, grid, profile)
            yield from (run for run in runs if not (settings.follow_advice and refusal(run, backend)))

    runs = list(islice(candidates(), MOST_RUNS + 1))
    if len(runs) > MOST_RUNS:
        raise UserError(f"The grid has over {MOST_RUNS:,} runs, which is the limit. Search a coarser grid first.")
    runs = [replace(run, index=index) for index, run in enumerate(dict.fromkeys(runs))]
    for run in runs:
        _check_added_features(run, profile)
    return runs


def _advised_grids(given: Grid, profile: Profile, rule: int) -> list[Grid]:
    """The advice, the linear model, and the exact kernel if it is cheap. The user's own values still hold."""
    grids = []
    for each in dict.fromkeys([rule, 1, *([2] if profile.n_samples <= EXACT_REACH else [])]):
        values: dict[str, Any] = {name: getattr(given, name) or v for name, v in grid_for(each, profile).items()}
        kernel, features = "linear" if each == 1 else "rbf", "nystroem" if each == 3 else "none"
        grids.append(Grid(kernel=(kernel,), features=(features,), **values))
    return [*grids, given] if given.kernel or given.features != ("none",) else grids


def _runs(backend: Backend, grid: Grid, profile: Profile) -> Iterator[Run]:
    only, has_kernel = backend.spec.kernels, "kernel" in backend.parameters
    # A classifier with no `kernel` of its own may still have a kernel's parameters.
    own = [name for name in KERNEL_PARAMETERS["poly"] if name in backend.parameters - backend.spec.config.keys()]
    for features in grid.features:
        kernels: tuple[str | None, ...]
        if features == "poly":
            kernels = ("linear",)
        elif features == "nystroem" or (has_kernel and not only):
            kernels = grid.kernel or ("rbf",)
        else:
            kernels = (grid.kernel or only[:1]) if only else (None,)
        for kernel in kernels:
            used = ("degree",) if features == "poly" else KERNEL_PARAMETERS[kernel] if kernel else own
            # A large gamma makes a polynomial or a sigmoid very slow to fit, and seldom better.
            default_gamma = gamma_grid(profile) if kernel in ("rbf", None) else gamma_grid(profile, (-2, 0))
            axes: dict[str, Any] = {name: getattr(grid, name) or default_gamma for name in used}
            if features == "nystroem":
                axes["n_components"] = grid.n_components or (default_components(profile.n_samples),)
            if "C" in backend.parameters:
                axes["C"] = grid.C or DEFAULT_C
            for values in product(*axes.values()):
                yield Run(0, backend.spec.name, kernel, features=features, **dict(zip(axes, values, strict=True)))


def refusal(run: Run, backend: Backend) -> str | None:
    """Why the solver cannot make this run, if that is known beforehand."""
    only = backend.spec.kernels
    if only and (run.kernel if run.features == "none" else "linear") not in only:
        return f"{run.solver} has only these kernels: {', '.join(only)}."
    return None


def _width(run: Run, profile: Profile) -> int:
    if run.features == "poly":
        return math.comb(profile.n_features + (run.degree or 1), run.degree or 1) - 1
    return min(run.n_components, profile.n_samples) if run.n_components else profile.n_features


def _check_added_features(run: Run, profile: Profile) -> None:
    if run.features == "none":
        return
    width = _width(run, profile)
    needed, memory = (
        8 * width * (profile.n_samples + (4 * width if run.n_components else 0)),
        psutil.virtual_memory().total,
    )
    if needed > memory / 3:
        cure = "Lower degree, or use features=nystroem" if run.features == "poly" else "Lower n_components"
        raise UserError(
            f"features={run.features} would make {width:,} columns for {profile.n_samples:,} rows, which is "
            f"{needed / 2**30:,.0f} GB, and the limit is a third of this machine's memory. {cure}."
        )


def rough_seconds(run: Run, profile: Profile, cv: int) -> float:
    """One core's time for a run on data with overlapping classes. Good to an order of magnitude."""
    m, width = profile.n_samples, min(_width(run, profile), 2000)
    linear = run.kernel == "linear" or run.features != "none"
    if run.solver in ("liblinear", "logistic") or run.kernel is None or (linear and run.solver in ("auto", "qp")):
        fit = m * width * (100 + width) * 2e-10
    elif run.solver in ("qp", "cvxopt"):
        fit = m**3 * 2e-10
    else:
        fit = m**2 * (1 + width / 60) * (4e-10 if run.solver in ("auto", "smo") else 6e-9)
    return fit * (cv + 1) / 2
