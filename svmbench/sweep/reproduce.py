"""Runs a stored sweep again, and says what differs."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from svmbench.errors import UserError
from svmbench.records import Manifest
from svmbench.settings import DatasetSpec, Execution, SolverSpec
from svmbench.sweep.folder import Folder
from svmbench.sweep.launch import run_sweep
from svmbench.sweep.terminal import say
from svmbench.wording import listing, plural

SCORE_TOLERANCE, COUNT_TOLERANCE, ROW_TOLERANCE = 0.002, 0.01, 2
MOST_LISTED = 20
TRAINING_SCORES, TEST_SCORES = ("cv_score", "cv_accuracy", "train_accuracy"), ("test_score", "test_accuracy")
COMPARED = ("index", "status", "fit_seconds", "n_support", *TRAINING_SCORES, *TEST_SCORES)


def reproduce(
    folder: Folder, execution: Execution, moved: dict[str, str], own_solver: Callable[[str], SolverSpec]
) -> bool:
    """`moved` gives new places for the data's files, and `own_solver` reads the user's solver configs."""
    manifest, config = folder.manifest(), folder.config()
    solvers = tuple(_vouched(spec, own_solver) for spec in config.settings.solvers)
    dataset = _relocated(config.settings.dataset, folder, moved)
    before = folder.results()
    if not before:
        raise UserError(f"{folder.path} has no results to compare with. Finish its sweep with resume=true.")
    if lost := [name for name in COMPARED if name not in before[0]]:
        raise UserError(f"{folder.path / 'results.csv'} has lost these columns: {listing(lost)}. Restore the file.")
    again = run_sweep(replace(config.settings, solvers=solvers, dataset=dataset), execution, manifest.data_hash)
    say("", f"Compared with sweep {manifest.sweep_id}:")
    return _compare(manifest, again.manifest(), before, again.results(), [r.run.name for r in again.records()])


def targets(config: Any, place: str = "") -> dict[str, str]:
    """Every `_target_` in a config, by where it stands."""
    if isinstance(config, list):
        config = dict(enumerate(config))
    if not isinstance(config, dict):
        return {}
    found = {place: config["_target_"]} if "_target_" in config else {}
    for key, value in config.items():
        found |= targets(value, f"{place}/{key}")
    return found


def _vouched(stored: SolverSpec, own_solver: Callable[[str], SolverSpec]) -> SolverSpec:
    """A stored config is data. It may set a solver's arguments, but only the user's own names code."""
    try:
        allowed = targets(own_solver(stored.name).config)
    except UserError:
        allowed = {}
    wanted = targets(stored.config)
    strangers = [str(target) for place, target in wanted.items() if allowed.get(place) != target]
    if strangers or "" not in wanted:
        raise UserError(
            f"The sweep's solver '{stored.name}' has the _target_ {', '.join(strangers)}, which your own "
            f"configuration does not name. If you trust it, put its conf/solver/{stored.name}.yaml and its code here."
        )
    return stored


def _relocated(spec: DatasetSpec, folder: Folder, moved: dict[str, str]) -> DatasetSpec:
    """Where a file was, or under its name here, in the sweep's folder or beside that."""
    found: dict[str, Any] = {}
    for key in ("path", "test_path"):
        if (stored := getattr(spec, key)) is None:
            continue
        name = Path(stored).name
        places = [Path(stored), Path(name), folder.path / name, folder.path.resolve().parent / name]
        found[key] = moved.get(key) or next((str(p.absolute()) for p in places if p.exists()), None)
        if found[key] is None:
            raise UserError(f"The sweep's data, {stored}, is not there. Copy {name} here, or add dataset.{key}=PATH.")
    return replace(spec, **found)


def _changes(manifest: Manifest, old: dict[str, str], new: dict[str, str]) -> Iterator[tuple[str, bool]]:
    """Each value that differs, and whether it is still within tolerance."""
    if old["status"] != new["status"]:
        yield f"status {old['status']} → {new['status']}", False
    train_rows, test_rows = sum(manifest.train_class_sizes), max(sum(manifest.test_class_sizes), 1)
    rows = dict.fromkeys(TRAINING_SCORES, train_rows) | dict.fromkeys(TEST_SCORES, test_rows)
    for name in (*rows, "n_support"):
        if old[name] and new[name] and float(old[name]) != float(new[name]):
            was, now = float(old[name]), float(new[name])
            allowed = (
                max(SCORE_TOLERANCE, ROW_TOLERANCE / rows[name]) if name in rows else max(COUNT_TOLERANCE * was, 2)
            )
            yield f"{name} {was:.6g} → {now:.6g}", abs(was - now) <= allowed + 1e-12


def _compare(
    old: Manifest, new: Manifest, before: list[dict[str, str]], after: list[dict[str, str]], names: list[str]
) -> bool:
    for facts, now in ((old.versions, new.versions), (old.hardware, new.hardware)):
        say(
            *(
                f"Changed: {key} {facts.get(key)} → {now.get(key)}"
                for key in facts | now
                if facts.get(key) != now.get(key)
            )
        )
    if old.n_runs != new.n_runs:
        say(f"Differs: the sweep had {old.n_runs} runs, and this one has {new.n_runs}.")
        return False
    differences = ["the splits are not the same"] if old.split_hash != new.split_hash else []
    timeouts, identical = [], True
    ratios: dict[str, list[float]] = {}
    for was in before:
        now, name = after[int(was["index"])], names[int(was["index"])]
        if "timeout" in (was["status"], now["status"]):
            timeouts.append(f"Timeout, not compared: {name} ({was['status']} → {now['status']})")
            continue
        changes = list(_changes(old, was, now))
        identical &= not changes
        differences += [f"{name}: {change}" for change, tolerated in changes if not tolerated]
        if was["fit_seconds"] and now["fit_seconds"]:
            ratios.setdefault(now["solver"], []).append(float(now["fit_seconds"]) / float(was["fit_seconds"]))
    say(
        *timeouts,
        *(f"Fit time of {solver}, as a ratio to before: {statistics.median(r):.2f}×" for solver, r in ratios.items()),
    )
    say(*(f"Differs: {difference}" for difference in differences[:MOST_LISTED]))
    if differences:
        say(f"The results do not match: {len(differences)} values differ.")
    else:
        how = "identical" if identical else "within 0.002 or two rows, and 1% or two vectors"
        compared = f"{len(before) - len(timeouts):,} of {plural(old.n_runs, 'run')}"
        say(f"The results match: scores and support-vector counts of {compared} are {how}.")
    return not differences
