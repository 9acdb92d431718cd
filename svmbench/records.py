"""What a sweep leaves behind. Tracking and reports read these records, and never refit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from svmbench.errors import UserError
from svmbench.settings import FEATURES, KERNELS

FORMAT_VERSION = 1

Confusion = list[list[int]]  # the cells that are not zero, each [true class, predicted class, count]


def require_known_format(version: int, where: object) -> None:
    if version > FORMAT_VERSION:
        raise UserError(
            f"{where} has format {version}, from a newer svmbench. This one reads up to format "
            f"{FORMAT_VERSION}. Upgrade svmbench."
        )


@dataclass(frozen=True)
class Run:
    """One solver, kernel and parameter setting. What does not apply to it is None."""

    index: int  # its place in the plan, in which solvers stand in the order that they were listed
    solver: str
    kernel: str | None = None
    C: float | None = None
    gamma: float | str | None = None
    degree: int | None = None
    coef0: float | None = None
    features: str = "none"
    n_components: int | None = None

    @property
    def kernel_parameters(self) -> dict[str, float | str]:
        """Under the names of scikit-learn's SVC."""
        values = {name: getattr(self, name) for name in ("kernel", "gamma", "degree", "coef0")}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def setting(self) -> str:
        """The run without its solver, as in 'rbf C=10 gamma=0.5'."""
        words = [self.kernel] if self.kernel else []
        if self.features != "none":
            words.append(f"features={self.features}")
        for name in ("n_components", "C", "gamma", "degree", "coef0"):
            if (value := getattr(self, name)) is not None:
                words.append(f"{name}={value}" if isinstance(value, str) else f"{name}={value:g}")
        return " ".join(words)

    @property
    def name(self) -> str:
        return f"{self.solver} {self.setting}".strip()


@dataclass(frozen=True)
class RunRecord:
    """A run's outcome. What does not apply or was not reached is None, never zero."""

    run: Run
    status: str = "ok"  # or not_converged, timeout, unsupported, failed
    message: str = ""
    host: str | None = None  # where the fit was timed
    solver_used: str | None = None  # what `auto` chose
    gamma_value: float | None = None  # gamma as a number: `scale` and `auto` on the training split

    # Cross-validation. Scores are by the sweep's scorer, and higher is better.
    cv_score: float | None = None
    cv_score_std: float | None = None
    cv_accuracy: float | None = None
    cv_balanced_accuracy: float | None = None
    cv_f1_macro: float | None = None
    baseline_accuracy: float | None = None  # of the majority class, on the training split
    fold_scores: list[float] = field(default_factory=list)
    cv_confusion: Confusion = field(default_factory=list)

    # The cold fit on the whole training split. With refit=best, most runs have none.
    train_accuracy: float | None = None
    test_score: float | None = None
    test_accuracy: float | None = None
    test_balanced_accuracy: float | None = None
    test_f1_macro: float | None = None
    test_confusion: Confusion = field(default_factory=list)
    n_support: int | None = None
    iterations: int | None = None
    fit_seconds: float | None = None  # the median of fit_repeats fits
    fit_seconds_min: float | None = None
    fit_seconds_max: float | None = None
    fit_repeats: int | None = None
    fit_cpu_seconds: float | None = None
    predict_seconds: float | None = None  # for the test split; without one, for the training split
    threads: int | None = None  # that the fit was allowed

    # The grader.
    n_bounded_support: int | None = None
    margin: float | None = None
    dual_objective: float | None = None  # maximised: Σα − ½αᵀQα
    duality_gap: float | None = None
    kkt_violation: float | None = None
    within_tolerance: bool | None = None


def simplicity(record: RunRecord) -> tuple[float, ...]:
    """Sorts the simpler run first: by kernel, C, gamma, then the solver listed first."""
    run = record.run
    kernel = KERNELS.index(run.kernel) if run.kernel in KERNELS else len(KERNELS)
    return (
        FEATURES.index(run.features) if run.kernel == "linear" else len(FEATURES),
        kernel,
        run.C or 0,
        record.gamma_value or 0,
        run.degree or 0,
        run.n_components or math.inf,
        run.index,
    )


def ranked(records: Iterable[RunRecord]) -> list[RunRecord]:
    """The `ok` runs, winner first, by cross-validation alone."""
    # Rounded, because equal means of different folds differ in their last bits.
    scored = [(-round(r.cv_score, 12), r) for r in records if r.status == "ok" and r.cv_score is not None]
    return [record for _, record in sorted(scored, key=lambda pair: (pair[0], simplicity(pair[1])))]


@dataclass(frozen=True)
class Advice:
    """The recommender's answer for a sweep's data."""

    rule: int
    kernel: str
    features: str
    solver: str
    reason: str
    command: str


@dataclass(frozen=True)
class Manifest:
    """Where a sweep's results came from."""

    format_version: int
    sweep_id: str
    experiment: str
    created: str  # ISO 8601, UTC
    command: str
    overrides: list[str]  # the command's words after `python -m svmbench`
    dataset: str
    data_hash: str
    split_hash: str
    data_summary: list[str]  # the lines shown before the sweep
    classes: list[str]
    train_class_sizes: list[int]
    test_class_sizes: list[int]  # all zero without a test split
    n_features: int  # after encoding
    n_runs: int  # planned; an interrupted sweep has fewer records
    seed: int
    cv: int
    scoring: str
    tol: float
    versions: dict[str, str]
    hardware: dict[str, str]
    git_commit: str | None
    advice: Advice


@dataclass(frozen=True)
class Region:
    """The predictions of one kernel's best run over the plane."""

    run_index: int
    predicted: list[list[int]]  # classes; [row][column], from (x_range[0], y_range[0]), ends included
    decision: list[list[float]] | None  # the decision function on that grid, for two classes
    support: list[int]  # which of the plane's points are support vectors


@dataclass(frozen=True)
class Plane:
    """A two-dimensional view of the training split."""

    # True: the first two principal components. The points are projected onto that plane, and the
    # regions are the full model's predictions on it.
    projected: bool
    axis_names: list[str]
    x_range: list[float]
    y_range: list[float]
    points: list[list[float]]  # [x, y]; a sample if the split is large
    labels: list[int]
    regions: list[Region]


@dataclass(frozen=True)
class Findings:
    """What is worked out once, after the last run."""

    plane: Plane | None = None
    # The winner's 95% bootstrap interval on the test split, for scorers other than accuracy.
    test_score_interval: list[float] | None = None


@dataclass(frozen=True)
class SavedSweep:
    """All that a report draws."""

    manifest: Manifest
    records: list[RunRecord]  # in the plan's order
    findings: Findings
