"""Phrases that the summary and the messages share."""

import re
import shlex
from collections.abc import Sequence


def listing(items: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def list_option(key: str, name: str) -> str:
    """dataset.KEY=[name], as it has to be typed in a shell."""
    if re.fullmatch(r"\w+", name):
        return f"dataset.{key}=[{name}]"
    return shlex.quote(f'dataset.{key}=["{name}"]')
