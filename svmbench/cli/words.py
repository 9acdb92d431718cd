"""The command line's words, made safe for Hydra's grammar and checked against the schema."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hydra.core.override_parser.types import Quote, QuotedString

from svmbench.cli.schema import KEYS
from svmbench.errors import UserError, suggestion
from svmbench.tracking.address import without_credentials

COMMANDS = ("recommend", "ui", "report", "reproduce", "predict")
# Hydra would refuse most paths and names, and would read a column named 1.10 as 1.1.
TEXT_KEYS = {"output_dir", "cluster", "tracking.uri", "tracking.experiment"} | {
    f"dataset.{key}" for key in ("path", "test_path", "target", "groups", "positive", "encoding", "name")
}
NAME_LIST_KEYS = {"dataset.drop", "dataset.categorical", "dataset.numeric"}
LIST_KEYS = {"solver", "kernel", "C", "gamma", "degree", "coef0", "features", "n_components"}
FLAGS_WITH_VALUES = {"--cfg", "-c", "--package", "-p", "--config-name", "-cn", "--config-path", "-cp", "--info", "-i"}
CONFIG_DIR_FLAGS = ("--config-dir", "-cd")


@dataclass(frozen=True)
class Words:
    flags: tuple[str, ...]  # Hydra's
    config_dirs: tuple[str, ...]
    overrides: tuple[str, ...]  # as typed, less credentials
    positional: tuple[str, ...]

    @property
    def multirun(self) -> bool:
        return bool({"-m", "--multirun"} & set(self.flags))


def sort_words(words: Sequence[str]) -> Words:
    """Flags may stand anywhere among the overrides."""
    flags, config_dirs, overrides, positional = [], [], [], []
    rest = list(words)
    while rest:
        word = rest.pop(0)
        name, _, value = word.partition("=")
        if name in CONFIG_DIR_FLAGS:
            config_dirs.append(value or (rest.pop(0) if rest else ""))
        elif word.startswith("-"):
            flags += [word, rest.pop(0)] if word in FLAGS_WITH_VALUES and rest and "=" not in rest[0] else [word]
        elif re.match(r"[+~]*[\w./@-]+=|~[\w.]+$", word) and not os.path.lexists(word):
            overrides.append(_without_secrets(word))
        else:
            positional.append(word)
    return Words(tuple(flags), tuple(config_dirs), tuple(overrides), tuple(positional))


def _without_secrets(word: str) -> str:
    key, _, value = word.partition("=")
    if key.lstrip("+") != "tracking.uri":
        return word
    uri = unquoted(value)
    if without_credentials(uri) != uri:
        os.environ["MLFLOW_TRACKING_URI"] = uri
    return f"tracking.uri={without_credentials(uri)}"


def unquoted(value: str) -> str:
    """People who know Hydra quote inside the argument."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def split_names(value: str) -> list[str]:
    """`a`, `a,b` or `[a,"b, c"]`."""
    inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    quote = "'" if re.search(r"(^|,)\s*'", inner) else '"'
    return [name.strip() for name in next(csv.reader([inner], skipinitialspace=True, quotechar=quote), [])]


def literal(text: str) -> str:
    """Text as one Hydra value that OmegaConf will not interpolate."""
    return QuotedString(re.sub(r"(\\*)\$\{", r"\1\1\\${", text), Quote.single).with_quotes()


def for_hydra(overrides: Sequence[str], multirun: bool = False) -> list[str]:
    keys = [word.partition("=")[0].lstrip("+~") for word in overrides]
    implied = ["dataset=file"] if "dataset.path" in keys and "dataset" not in keys else []
    return implied + [_escaped(word, multirun) for word in overrides]


def _escaped(word: str, multirun: bool) -> str:
    typed_key, _, value = word.partition("=")
    key = typed_key.lstrip("+~")
    if key.startswith(("hydra.", "hydra/", "solver.")):
        return word
    if key not in KEYS:
        leaves = {known.rpartition(".")[2]: known for known in KEYS}
        hint = f" Did you mean '{leaves[key]}'?" if key in leaves else suggestion(key, KEYS)
        raise UserError(f"Unknown key '{key}'.{hint} See --help for the keys.")
    if key == "experiment":
        return f"+experiment={value}"
    if value == "null" or typed_key.startswith("~"):
        return word
    if key in TEXT_KEYS:
        swept = multirun and unquoted(value) == value
        return f"{key}={','.join(map(literal, value.split(',') if swept else [unquoted(value)]))}"
    if key in NAME_LIST_KEYS:
        return f"{key}=[{','.join(map(literal, split_names(value)))}]"
    if key == "dataset" and (value.startswith("[") or ("," in value and not multirun)):
        raise UserError("A sweep takes one data set. For several, use -m dataset=a,b.")
    if key in LIST_KEYS and "," in value and not value.startswith("[") and not multirun:
        return f"{key}=[{value}]"
    return f"{key}={value}"
