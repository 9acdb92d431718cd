"""Wording that messages, summaries and reports share."""

import re
import shlex
from collections.abc import Sequence


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def listing(items: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def list_option(key: str, name: str) -> str:
    """dataset.KEY=[name], as it has to be typed in a shell."""
    if re.fullmatch(r"\w+", name):
        return f"dataset.{key}=[{name}]"
    return shlex.quote(f'dataset.{key}=["{name}"]')


def printable(line: str) -> str:
    """A label could hold a terminal's control codes."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
