"""Mistakes that the user can cure."""

from collections.abc import Iterable
from difflib import get_close_matches

_EXTRAS = {"cvxopt": "cvxopt", "sklearnex": "sklearnex", "distributed": "dask"}


class UserError(ValueError):
    """Bad input or configuration. The command prints the message, which names the cure, and exits with 2."""


class NoRunSucceeded(Exception):
    """A sweep ended without an `ok` run. It has said why, and the command exits with 1."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the nearest known name, or nothing."""
    by_folded_name = {name.casefold(): name for name in known}
    nearest = get_close_matches(wrong.casefold(), by_folded_name, n=1)
    return f" Did you mean '{by_folded_name[nearest[0]]}'?" if nearest else ""


def missing_module(error: ModuleNotFoundError) -> str:
    """What to install, for one of our extras."""
    extra = _EXTRAS.get((error.name or "").partition(".")[0])
    if extra is None:
        return f"{error}. Install it, or run the command from the folder that holds it."
    return f"{error.name} is an optional extra. In svmbench's folder, run: pip install '.[{extra}]'"
