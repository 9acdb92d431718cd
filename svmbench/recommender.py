"""Andrew Ng's rules for choosing a kernel (Coursera Machine Learning, "Using an SVM"), and our notes on them.

A shape needs no NumPy, so this module imports none until it is given data.
"""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from svmbench.errors import UserError
from svmbench.settings import DatasetSpec, Rules

PLACEHOLDER = ("dataset=file", "dataset.path=<YOUR_FILE>", "dataset.target=<YOUR_LABEL_COLUMN>")
EXACT_REACH = 200_000  # examples on which `smo` fits the exact Gaussian kernel in seconds to minutes
IMBALANCED = 0.1  # the smallest class's size over the largest's
FEATURE_CELLS = 250_000_000  # added features in float64: 2 GB
SPARSE_SCALE = "minmax"  # dividing by the standard deviation would make the rarest columns the largest
ROUTES = {
    1: "a linear SVM or logistic regression",
    2: "the Gaussian (RBF) kernel on scaled features",
    3: "added features, then a linear SVM or logistic regression",
}


@dataclass(frozen=True)
class Profile:
    """What the rules need to know of data. `variance` is the sum over the features, as they will be scaled."""

    n_samples: int
    n_features: int
    variance: float
    sparse: bool = False
    balance: float = 1.0


@dataclass(frozen=True)
class Recommendation:
    rule: int
    kernel: str  # under rule 3, the kernel that the added features stand in for
    solver: str
    features: str
    reason: str  # Ng's rule alone
    runner_up: int | None  # in a grey zone
    notes: tuple[str, ...]  # our own additions
    grid: dict[str, tuple[float, ...]]
    command: str
    alternative: str | None  # the runner-up's command

    def __str__(self) -> str:
        grid = "; ".join(f"{name} {', '.join(f'{v:g}' for v in values)}" for name, values in self.grid.items())
        lines = [
            f"Rule {self.rule}: {ROUTES[self.rule]}.",
            f"Why: {self.reason}",
            f"Kernel: {self.kernel}{', by Nyström features' if self.rule == 3 else ''}. Solver: {self.solver}.",
            f"Grid: {grid}",
            "",
            "Run:",
            self.command,
        ]
        if self.alternative:
            lines += ["", f"Runner-up, rule {self.runner_up}:", self.alternative]
        if self.notes:
            lines += ["", "Our additions, not Ng's:", *(f"- {note}" for note in self.notes)]
        return "\n".join(lines)


@cache
def default_rules() -> Rules:
    return Rules(**yaml.safe_load((files("svmbench.conf") / "rules" / "ng.yaml").read_text(encoding="utf-8")))


def recommend(
    X: Any = None,
    y: Any = None,
    *,
    n_samples: int | None = None,
    n_features: int | None = None,
    rules: Rules | None = None,
) -> Recommendation:
    """Which kernel to try first, from data or just its shape. A data frame's categories count one-hot."""
    if X is None:
        profile = profile_of_shape(n_samples, n_features)
    elif n_samples is not None or n_features is not None:
        raise UserError("Give either data or n_samples and n_features, not both.")
    else:
        from svmbench.profiles import profile_of_arrays

        profile = profile_of_arrays(X, y)
    words = [*PLACEHOLDER, *[f"scale={SPARSE_SCALE}"] * (profile.sparse and hasattr(X, "nnz"))]
    return advise(profile, rules or default_rules(), words)


def profile_of_shape(n_samples: Any, n_features: Any) -> Profile:
    for name, value in (("n_samples", n_samples), ("n_features", n_features)):
        if not hasattr(value, "real") or not 1 <= value < math.inf or value % 1:
            raise UserError(f"{name} must be a whole number, 1 or more. Give data, or both n_samples and n_features.")
    return Profile(int(n_samples), int(n_features), variance=float(n_features))


def _ng_rule(m: int, n: int, rules: Rules) -> tuple[int, int | None, str]:
    """The rule, the runner-up in a grey zone, and the reason."""
    shape = f"There are {n:,} features and {m:,} examples."
    overfit = "A nonlinear kernel would have too little data, and would overfit."
    if n > rules.few_features:
        if n >= m:
            return 1, None, f"{shape} The features are many, and no fewer than the examples. {overfit}"
        grey = f"{shape} This is a grey zone: over {rules.few_features:,} features, with more examples still."
        if m >= rules.many_examples:
            return 1, 3, f"{grey} So many examples call for a linear model, and there are features enough."
        if n >= rules.comparable * m:
            return 1, 2, f"{grey} The two numbers are comparable, which favours a linear model."
        return 2, 1, f"{grey} The examples far outnumber the features, and can support a nonlinear boundary."
    if n >= m:
        return (1, 2, f"{shape} This is a grey zone: the features are few, but the examples are no more. {overfit}")
    if m >= rules.many_examples:
        return (3, None, f"{shape} The features are few, and the examples so many that a Gaussian kernel is slow.")
    if m > rules.moderate_examples:
        zone = f"{rules.moderate_examples:,} to {rules.many_examples:,}"
        return (2, 3, f"{shape} This is a grey zone: with {zone} examples a Gaussian kernel is slower, but feasible.")
    return (2, None, f"{shape} The features are few and the examples moderate: enough for a nonlinear boundary.")


def gamma_grid(profile: Profile, steps: Sequence[int] = (-4, -2, 0, 2, 4)) -> tuple[float, ...]:
    """Powers of two around 1 / variance, at which a typical distance gives a kernel value of e⁻²."""
    centre = round(-math.log2(profile.variance or 1.0))
    return tuple(2.0 ** (centre + step) for step in steps)


def default_components(n_samples: int) -> int:
    return min(n_samples, max(min(FEATURE_CELLS // n_samples, 2000 if n_samples <= 25_000 else 500), 50))


def grid_for(rule: int, profile: Profile) -> dict[str, tuple[float, ...]]:
    if rule == 1:  # the linear kernel grows with the variance, and the useful C falls with it
        centre = round(-math.log10(profile.variance or 1.0))
        return {"C": tuple(float(f"1e{centre + step}") for step in range(-1, 4))}
    if rule == 2:
        return {"C": (0.1, 1.0, 10.0, 100.0, 1000.0), "gamma": gamma_grid(profile)}
    components = default_components(profile.n_samples)
    return {"C": (1.0, 100.0), "gamma": gamma_grid(profile, (-2, 0, 2)), "n_components": (components,)}


def _command(rule: int, profile: Profile, words: Sequence[str]) -> str:
    route = {1: ["solver=[auto,logistic]", "kernel=linear"], 2: ["kernel=rbf"], 3: ["features=nystroem", "kernel=rbf"]}[
        rule
    ]
    for name, values in grid_for(rule, profile).items():
        texts = [f"2**{round(math.log2(v))}" if name == "gamma" else f"{v:g}" for v in values]
        route.append(f"{name}=[{','.join(texts)}]" if len(texts) > 1 else f"{name}={texts[0]}")
    if rule == 3:
        route += ["cv=3", "refit=best"]
    if profile.balance < IMBALANCED:
        route += ["class_weight=balanced", "scoring=balanced_accuracy"]
    given = {word.partition("=")[0] for word in words}
    return "python -m svmbench " + shlex.join(
        [*words, *(word for word in route if word.partition("=")[0] not in given)]
    )


def _notes(rule: int, profile: Profile) -> list[str]:
    notes = []
    if rule == 3 and profile.n_samples <= EXACT_REACH:
        notes.append(
            "Our exact solver reaches further than Ng's numbers assume. At this size kernel=rbf without added "
            "features is often both quicker and more accurate; +experiment=auto tries both."
        )
    if profile.sparse:
        notes.append("The data is sparse. If its columns share a unit, as word weights do, try scale=none.")
    if profile.balance < IMBALANCED:
        notes.append("The classes are imbalanced, so the command weights them and scores by balanced accuracy.")
    return notes


def data_words(dataset: DatasetSpec, scale: str) -> list[str]:
    """The overrides that name this data, with paths from the working directory where they lie under it."""
    words = [f"dataset={dataset.source}"]
    for key, value in vars(dataset).items():
        if key == "source" or not value:
            continue
        if isinstance(value, tuple):
            value = "[" + ",".join('"' + name.replace('"', '""') + '"' for name in value) + "]"
        elif key.endswith("path") and Path(value).is_relative_to(Path.cwd()):
            value = Path(value).relative_to(Path.cwd())
        words.append(f"dataset.{key}={value}")
    return words if scale == "standard" else [*words, f"scale={scale}"]


def advise(profile: Profile, rules: Rules, words: Sequence[str]) -> Recommendation:
    """`words` name the data on the command line."""
    rule, runner_up, reason = _ng_rule(profile.n_samples, profile.n_features, rules)
    if runner_up:
        reason += f" The runner-up is rule {runner_up}: {ROUTES[runner_up]}."
    return Recommendation(
        rule=rule,
        kernel="linear" if rule == 1 else "rbf",
        solver="auto",
        features="nystroem" if rule == 3 else "none",
        reason=reason,
        runner_up=runner_up,
        notes=tuple(_notes(rule, profile)),
        grid=grid_for(rule, profile),
        command=_command(rule, profile, words),
        alternative=_command(runner_up, profile, words) if runner_up else None,
    )
