"""The keys of the configuration, and their types. Their defaults are in conf/config.yaml."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING


@dataclass
class DatasetConfig:
    source: str = MISSING
    path: str | None = None
    test_path: str | None = None
    target: str | None = None
    groups: str | None = None
    drop: Any = None
    categorical: Any = None
    numeric: Any = None
    positive: str | None = None
    encoding: str | None = None
    name: str | None = None
    id: int | None = None


@dataclass
class RulesConfig:
    few_features: int = MISSING
    moderate_examples: int = MISSING
    many_examples: int = MISSING
    comparable: float = MISSING


@dataclass
class TrackingConfig:
    uri: str | None = None
    experiment: str | None = None


@dataclass
class Config:
    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    solver: dict[str, Any] = field(default_factory=dict)
    rules: RulesConfig = field(default_factory=RulesConfig)
    tracking: TrackingConfig = field(default_factory=TrackingConfig)
    experiment: Any = None  # where Hydra puts an experiment file that lacks its package line

    kernel: Any = MISSING
    C: Any = MISSING
    gamma: Any = MISSING
    degree: Any = MISSING
    coef0: Any = MISSING
    features: Any = MISSING
    n_components: Any = MISSING
    follow_advice: bool = MISSING

    tol: float = MISSING
    cache_size: float = MISSING
    max_iter: int = MISSING
    scale: str = MISSING
    cv: int = MISSING
    test_size: float = MISSING
    seed: int = MISSING
    scoring: str = MISSING
    class_weight: str | None = MISSING
    refit: str = MISSING

    timeout: float = MISSING
    n_jobs: int = MISSING
    cluster: str | None = MISSING
    resume: bool = MISSING
    output_dir: str | None = MISSING


def _keys(schema: Any, prefix: str = "") -> list[str]:
    found = []
    for entry in fields(schema):
        found += [prefix + entry.name, *(_keys(entry.type, f"{entry.name}.") if is_dataclass(entry.type) else [])]
    return found


KEYS = _keys(Config)
ConfigStore.instance().store(name="schema", node=Config)
