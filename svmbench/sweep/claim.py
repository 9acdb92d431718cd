"""Which folder a sweep writes to: a new one, or with resume=true the one that it continues."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from svmbench.errors import UserError
from svmbench.records import Manifest
from svmbench.settings import Execution, Settings
from svmbench.sweep.folder import Folder

OUTPUTS = Path("outputs")
# The files may move, since the data's hash stands for them.
IGNORED = ("dataset.path", "dataset.test_path")


def choose_folder(settings: Settings, execution: Execution, manifest: Manifest) -> Folder:
    """Nothing is written yet."""
    if execution.output_dir:
        new = Folder(Path(os.path.expanduser(execution.output_dir)))
        earlier = [new] if new.has_sweep else []
    else:
        home = OUTPUTS / re.sub(r"[^\w+-]+", "_", execution.name or manifest.dataset)
        new, earlier = Folder(home / manifest.sweep_id), sweeps_under(home, "*")
    if execution.resume:
        differences = {folder: _differences(folder, settings, manifest) for folder in earlier}
        matching = [folder for folder in earlier if not differences[folder]]
        if matching:
            return min(matching, key=lambda folder: folder.is_finished)
        for folder in earlier:
            if folder == new or not folder.is_finished:
                raise UserError(
                    f"resume=true cannot continue {folder.path}, because {'; '.join(differences[folder])}. "
                    "Put that back, or leave out resume=true to start a new sweep."
                )
    _require_unused(new, execution.resume)
    return new


def sweeps_under(home: Path, pattern: str) -> list[Folder]:
    """The latest first."""
    manifests = sorted(home.glob(f"{pattern}/manifest.json"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return [Folder(path.parent) for path in manifests]


def _require_unused(folder: Folder, resume: bool) -> None:
    if not folder.path.exists():
        return
    names = {entry.name for entry in folder.path.iterdir()} if folder.path.is_dir() else {folder.path.name}
    # A sweep that was killed before it wrote its manifest holds no results.
    if names and not (resume and ".manifest.json.draft" in names):
        cure = "Choose another output_dir" + (", or add resume=true to continue it." if folder.has_sweep else ".")
        raise UserError(f"{folder.path} already exists, and a sweep never overwrites. {cure}")


@contextmanager
def claimed(folder: Folder, resume: bool) -> Iterator[None]:
    """Only one command at a time writes to a folder. The lock dies with its process."""
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder.path, os.O_RDONLY)
    except OSError as error:
        raise UserError(f"{folder.path} cannot be made ({error.strerror}). Choose another output_dir.") from error
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another command is still writing to {folder.path}. Wait for it, or stop it.") from None
        if not (resume and folder.has_sweep):
            _require_unused(folder, resume)
        yield
    finally:
        os.close(handle)


def _flattened(value: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(value, dict):
        return {prefix.removeprefix("grid.").rstrip("."): value}
    return {name: leaf for key, item in value.items() for name, leaf in _flattened(item, f"{prefix}{key}.").items()}


def _differences(folder: Folder, settings: Settings, manifest: Manifest) -> list[str]:
    before, now = _flattened(asdict(folder.config().settings)), _flattened(asdict(settings))
    changed = [
        f"{key} was {before[key]} and is now {now[key]}"
        for key in now
        if before[key] != now[key] and key not in IGNORED
    ]
    stored = folder.manifest()
    if stored.data_hash != manifest.data_hash:
        changed.append(f"the data of {Path(settings.dataset.path or manifest.dataset).name} has changed")
    elif not changed and (stored.split_hash, stored.n_runs) != (manifest.split_hash, manifest.n_runs):
        changed.append("this version of svmbench or scikit-learn makes other splits or runs")
    return changed
