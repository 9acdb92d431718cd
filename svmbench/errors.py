"""Mistakes that the user can cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input or configuration. The command prints the message, which names the cure, and exits with 2."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for the nearest known name, or nothing."""
    by_folded_name = {name.casefold(): name for name in known}
    nearest = get_close_matches(wrong.casefold(), by_folded_name, n=1)
    return f" Did you mean '{by_folded_name[nearest[0]]}'?" if nearest else ""
