"""From Hydra's composed config to checked, frozen settings."""

import math
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from svmbench.cli.values import choices, numbers, whole_numbers
from svmbench.errors import UserError
from svmbench.settings import FEATURES, KERNELS, SCALES, DatasetSpec, Execution, Grid, Rules, Settings, SolverSpec

_LIMITS = {
    "tol": (lambda v: 0 < v < math.inf, "above 0"),
    "cache_size": (lambda v: 0 < v < math.inf, "a number of MB above 0"),
    "max_iter": (lambda v: v == -1 or v > 0, "above 0, or -1 for the solver's own budget"),
    "cv": (lambda v: v >= 2, "2 or more"),
    "test_size": (lambda v: 0 <= v < 1, "0 or more, and less than 1"),
    "seed": (lambda v: 0 <= v < 2**32, "from 0 to 4294967295"),
    "timeout": (lambda v: v > 0, "a number of seconds above 0"),
    "n_jobs": (lambda v: v != 0, "a number of cores, or -1 for all"),
}
LONGEST_TIMEOUT = 1e7  # seconds; stands in for `inf`, which a timer cannot take


def settings_of(config: dict[str, Any]) -> Settings:
    for key, (holds, wanted) in _LIMITS.items():
        if not holds(config[key]):
            raise UserError(f"{key}={config[key]} is not allowed. {key} must be {wanted}.")
    choices("scale", config["scale"], SCALES)
    choices("refit", config["refit"], ("all", "best"))
    (class_weight,) = choices("class_weight", config["class_weight"] or "none", ("none", "balanced"))
    values: dict[str, Any] = {field.name: config.get(field.name) for field in fields(Settings)}
    values.update(
        dataset=_dataset(config["dataset"]),
        solvers=solvers_of(config),
        grid=_grid(config),
        rules=Rules(**config["rules"]),
        class_weight=None if class_weight == "none" else class_weight,
    )
    return Settings(**values)


def execution_of(config: dict[str, Any], name: str | None, overrides: Sequence[str]) -> Execution:
    return Execution(
        name=name,
        timeout=min(config["timeout"], LONGEST_TIMEOUT),
        n_jobs=config["n_jobs"],
        cluster=config["cluster"],
        resume=config["resume"],
        tracking_uri=config["tracking"]["uri"],
        tracking_experiment=config["tracking"]["experiment"],
        output_dir=config["output_dir"],
        overrides=tuple(overrides),
    )


def _dataset(given: dict[str, Any]) -> DatasetSpec:
    values = dict(given)
    for key in ("drop", "categorical", "numeric"):
        names = given[key] or []
        values[key] = tuple(map(str, names if isinstance(names, list) else [names]))
    for key in ("path", "test_path"):
        if given[key]:
            values[key] = str(Path(os.path.expanduser(given[key])).absolute())
    return DatasetSpec(**values)


def solvers_of(config: dict[str, Any]) -> tuple[SolverSpec, ...]:
    if not config["solver"]:
        raise UserError("solver is empty, so the grid has no runs. Give at least one solver.")
    specs = []
    for name, entry in config["solver"].items():
        if not isinstance(entry, dict) or not isinstance(entry.get("_target_"), str):
            raise UserError(
                f"solver.{name} has no _target_ under it. A solver's file starts with the solver's own name:\n"
                "  mine:\n    _target_: my_module.MySolver"
            )
        kernels = choices("kernel", entry["kernels"], KERNELS) if "kernels" in entry else None
        specs.append(SolverSpec(name, {key: value for key, value in entry.items() if key != "kernels"}, kernels))
    return tuple(specs)


def _grid(config: dict[str, Any]) -> Grid:
    parsers: dict[str, Any] = {
        "kernel": lambda key, given: choices(key, given, KERNELS),
        "features": lambda key, given: choices(key, given, FEATURES),
        "C": lambda key, given: numbers(key, given, lambda v: v > 0, "a positive number, or inf"),
        "gamma": lambda key, given: numbers(
            key, given, lambda v: 0 < v < math.inf, "a positive number, scale or auto", ("scale", "auto")
        ),
        "coef0": lambda key, given: numbers(key, given, math.isfinite, "a finite number"),
        "degree": whole_numbers,
        "n_components": whole_numbers,
    }
    return Grid(**{key: parse(key, config[key]) for key, parse in parsers.items() if config[key] is not None})
