"""What a worker needs to know, and the batches in which runs are handed out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from svmbench.records import Confusion, Run, RunRecord
from svmbench.settings import Settings

if TYPE_CHECKING:
    from svmbench.data.dataset import Dataset
    from svmbench.data.splits import Splits


@dataclass(frozen=True, eq=False)
class Workload:
    settings: Settings
    dataset: "Dataset"
    splits: "Splits"
    timeout: float
    n_jobs: int
    import_paths: tuple[str, ...]  # where the user's own solvers are
    threaded_solvers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Batch:
    """Chains to cross-validate, and scored runs that need only their cold fit."""

    chains: tuple[tuple[Run, ...], ...] = ()
    fit: bool = True  # whether the chains' runs get their cold fit too
    scored: tuple[RunRecord, ...] = ()


@dataclass(frozen=True)
class FoldResult:
    score: float
    confusion: Confusion
    problem: str | None
    seconds: float
    solver_used: str | None
    gamma_value: float | None
