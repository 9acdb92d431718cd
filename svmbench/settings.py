"""What a sweep is asked to do, as plain frozen values. Nothing below the command line sees Hydra."""

from dataclasses import dataclass
from typing import Any

KERNELS = ("linear", "rbf", "poly", "sigmoid")  # simplest first: ties go to the earlier one
FEATURES = ("none", "nystroem", "poly")
SCALES = ("standard", "minmax", "none")


@dataclass(frozen=True)
class DatasetSpec:
    """Where the data is. `source` is a packaged set's name, `file` or `openml`."""

    source: str
    path: str | None = None
    test_path: str | None = None
    target: str | None = None
    groups: str | None = None
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    positive: str | None = None
    encoding: str | None = None
    name: str | None = None  # OpenML's
    id: int | None = None  # OpenML's


@dataclass(frozen=True)
class SolverSpec:
    """One file of conf/solver: `config` holds its `_target_` and arguments."""

    name: str
    config: dict[str, Any]
    kernels: tuple[str, ...] | None = None  # the only ones that it can run


@dataclass(frozen=True)
class Grid:
    """The values to cross. None asks for the default, which depends on the solver or the data."""

    kernel: tuple[str, ...] | None = None
    C: tuple[float, ...] | None = None
    gamma: tuple[float | str, ...] | None = None
    degree: tuple[int, ...] = (3,)
    coef0: tuple[float, ...] = (0.0,)
    features: tuple[str, ...] = ("none",)
    n_components: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Rules:
    """The recommender's thresholds. Their values and meanings are in conf/rules/ng.yaml."""

    few_features: int
    moderate_examples: int
    many_examples: int
    comparable: float


@dataclass(frozen=True)
class Settings:
    """All that decides a sweep's results. It is stored as config.yaml."""

    dataset: DatasetSpec
    solvers: tuple[SolverSpec, ...]
    grid: Grid
    rules: Rules
    follow_advice: bool = False  # take the kernels and features from the recommender
    tol: float = 1e-3
    cache_size: float = 200.0
    max_iter: int = -1
    scale: str = "standard"
    cv: int = 5
    test_size: float = 0.2
    seed: int = 0
    scoring: str = "accuracy"
    class_weight: str | None = None
    refit: str = "all"


@dataclass(frozen=True)
class Execution:
    """Where and how a sweep runs. These may change when it is resumed or reproduced."""

    name: str | None = None  # the experiment's
    timeout: float = 1800.0
    n_jobs: int = -1
    cluster: str | None = None
    resume: bool = False
    tracking_uri: str | None = None
    tracking_experiment: str | None = None
    output_dir: str | None = None
    overrides: tuple[str, ...] = ()  # as typed, less credentials
