"""Composes the configuration with Hydra, and puts its errors into the user's terms."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ValueType
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from svmbench.cli.schema import KEYS
from svmbench.cli.words import Words, for_hydra, literal, split_names
from svmbench.errors import UserError, suggestion

PACKAGE = "svmbench.conf"
GROUPS = ("experiment", "solver", "dataset", "rules")


def user_folders(words: Words) -> list[Path]:
    """The user's config folders. Their solvers' modules may lie in them, beside them or here."""
    folders = [Path(os.path.expanduser(name)).absolute() for name in words.config_dirs]
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"--config-dir {folder} is not a folder.")
    folders += [Path("conf").absolute()] if Path("conf").is_dir() else []
    for place in (Path.cwd(), *(place for folder in folders for place in (folder.parent, folder))):
        if str(place) not in sys.path:
            sys.path.append(str(place))
    return folders


def hydra_overrides(words: Words) -> list[str]:
    folders = user_folders(words)
    for word in words.overrides:
        group, _, value = word.lstrip("+").partition("=")
        for name in split_names(value) if group in GROUPS and not value.endswith(")") else ():  # as in glob(*)
            _check_choice(group, name.strip("[]"), folders)
    search_path = f"hydra.searchpath=[{','.join(literal(f'file://{folder}') for folder in folders)}]"
    return [*for_hydra(words.overrides, words.multirun), *([search_path] if folders else [])]


def _check_choice(group: str, name: str, folders: Sequence[Path]) -> None:
    """Hydra would pass over a shadowed or ineffective file without a word."""
    packaged = files(PACKAGE) / group / f"{name}.yaml"
    own = [file for folder in folders if (file := folder / group / f"{name}.yaml").is_file()]
    if not own and not packaged.is_file():
        entries = [*(files(PACKAGE) / group).iterdir(), *(f for folder in folders for f in folder.glob(f"{group}/*"))]
        known = sorted({entry.name.removesuffix(".yaml") for entry in entries if entry.name.endswith(".yaml")})
        raise UserError(
            f"Unknown {group} '{name}'.{suggestion(name, known)} Choose from: {', '.join(known)}. "
            f"Your own goes in conf/{group}/{name}.yaml."
        )
    for file in own:
        if packaged.is_file() and packaged.read_bytes() != file.read_bytes():
            raise UserError(f"{file} is shadowed by svmbench's own {group} '{name}', and would be ignored. Rename it.")
        if group == "experiment" and not re.search(rb"(?m)^\s*#\s*@package\s+_global_", file.read_bytes()):
            raise UserError(f"{file} would have no effect. Make its first line: # @package _global_")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        raise UserError(f"A config file names '{error.missing_cfg_file}', and there is no such file.") from None
    except OverrideParseException as error:
        raise UserError(f"Cannot read '{error.override}'. Write key=value or 'key=[a,b]'. See --help.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        text = " ".join(str(error.__cause__ or error).split("full_key")[0].split())
        if key := re.search(r"Key '(.+?)' not in", text):
            text += f", which is unknown.{suggestion(key[1], [known.rpartition('.')[2] for known in KEYS])}"
        elif re.search("Cannot merge|Cannot assign|Merge error", text):
            text += " A file chooses a solver or data set under `defaults:`, as in `- override /solver: [smo]`."
        place = getattr(error.__cause__ or error, "full_key", None)
        raise UserError(f"{place}: {text}" if place else text) from None


def plain(config: DictConfig) -> dict[str, Any]:
    with explained():
        values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    if values["experiment"] is not None:
        raise UserError("The experiment's file has no effect. Make its first line: # @package _global_")
    return dict(values)


def compose(words: Words) -> dict[str, Any]:
    return _composed(hydra_overrides(words))


def _composed(overrides: list[Any]) -> dict[str, Any]:
    with explained(), hydra.initialize_config_module(PACKAGE, version_base="1.3"):
        return plain(hydra.compose("config", overrides))


def trial_jobs(words: Words) -> Iterator[dict[str, Any]]:
    """Configs of a multirun that between them hold each value of its lists. Hydra writes before it checks any."""
    with explained():
        parsed = OverridesParser.create().parse_overrides(hydra_overrides(words))
    lists = [
        [f"{each.get_key_element()}={value}" for value in each.sweep_string_iterator()]
        if each.is_sweep_override()
        else [each.input_line]
        for each in parsed
        if not each.is_sweep_override() or each.value_type in (ValueType.CHOICE_SWEEP, ValueType.SIMPLE_CHOICE_SWEEP)
    ]
    for position in range(max(map(len, lists), default=0)):
        yield _composed([values[position % len(values)] for values in lists])


def run_under_hydra(job: Callable[[DictConfig], Any], words: Words) -> None:
    """Hydra's own command line, for multirun, its launchers and its other flags."""
    arguments = ["svmbench", *hydra_overrides(words), *words.flags]
    # Python 3.14's argparse rejects one of Hydra's help objects, which is not a string.
    lenient_help = patch.object(argparse.ArgumentParser, "_check_help", lambda *_: None, create=True)
    with explained(), lenient_help, patch.object(sys, "argv", arguments), patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        hydra.main(config_path=f"pkg://{PACKAGE}", config_name="config", version_base="1.3")(job)()
