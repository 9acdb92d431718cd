"""What the named commands take: options, a sweep, and the solvers that the user vouches for."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from svmbench.cli.composition import compose, user_folders
from svmbench.cli.convert import solvers_of
from svmbench.cli.words import Words, unquoted
from svmbench.errors import UserError, suggestion
from svmbench.settings import SolverSpec
from svmbench.tracking.address import Address

if TYPE_CHECKING:
    from svmbench.sweep.folder import Folder


def command_options(words: Words, usage: str, n_positional: range, *keys: str) -> dict[str, str]:
    if len(words.positional) not in n_positional:
        raise UserError(f"Usage: python -m svmbench {usage}")
    options = {key: unquoted(value) for key, _, value in (word.partition("=") for word in words.overrides)}
    for key in options:
        if key not in (known := ("tracking.uri", *keys)):
            raise UserError(f"Unknown key '{key}'.{suggestion(key, known)} This command takes: {', '.join(known)}.")
    return options


def find_sweep(name: str, options: dict[str, str], download_to: Path) -> "Folder":
    """A sweep's folder: the one named, the one of that id under outputs/, or a copy from the store."""
    from svmbench.sweep.claim import OUTPUTS, sweeps_under
    from svmbench.sweep.folder import Folder
    from svmbench.tracking.lookup import ask_store

    if (named := Folder(Path(os.path.expanduser(name)))).has_sweep:
        return named
    if named.path.is_dir():
        raise UserError(f"{name} has no manifest.json, so it is not a sweep's output folder.")
    for folder in sweeps_under(OUTPUTS, "*/*"):
        if folder.path.name == name:
            return folder
    address = Address.of(options.get("tracking.uri"))
    if (address.file is None or address.file.exists()) and ask_store(
        "download_sweep", address, name, download_to.absolute()
    ):
        return Folder(download_to)
    raise UserError(f"'{name}' is no output folder, and no finished sweep has that id in {OUTPUTS}/ or in {address}.")


def own_solver(words: Words, name: str) -> SolverSpec:
    """As the user's configuration has it today."""
    for file_name in dict.fromkeys([name, *(f.stem for d in user_folders(words) for f in d.glob("solver/*.yaml"))]):
        if file_name.replace("-", "_").isidentifier():
            with suppress(UserError):
                for spec in solvers_of(compose(replace(words, overrides=(f"solver={file_name}",)))):
                    if spec.name == name:
                        return spec
    raise UserError(f"This needs the solver '{name}'. If you trust it, put conf/solver/{name}.yaml and its code here.")
