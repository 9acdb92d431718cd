"""Grid values: a number, a list, LOW..HIGH or LOW..HIGH:N."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from svmbench.errors import UserError, suggestion

MOST_VALUES = 10_000


def _items(key: str, given: Any) -> list[Any]:
    items = given if isinstance(given, list) else [given]
    if not items or items == [""]:
        raise UserError(f"{key} is empty, so the grid has no runs. Give at least one value.")
    return items


def choices(key: str, given: Any, known: Sequence[str]) -> tuple[str, ...]:
    for item in _items(key, given):
        if item not in known:
            raise UserError(f"Unknown {key} '{item}'.{suggestion(str(item), known)} Choose from: {', '.join(known)}.")
    return tuple(dict.fromkeys(_items(key, given)))


def numbers(
    key: str, given: Any, allowed: Callable[[float], bool], wanted: str, words: Sequence[str] = ()
) -> tuple[Any, ...]:
    """Each value once. `words` are the names that may stand among the numbers."""
    values: list[Any] = []
    for item in _items(key, given):
        try:
            expanded = [item] if item in words else _expanded(key, str(item))
        except (ValueError, ArithmeticError) as error:
            if isinstance(error, UserError):
                raise
            raise UserError(
                f"{key}={item} is not understood. Give {wanted}, a list, LOW..HIGH or LOW..HIGH:N."
            ) from None
        for value in expanded:
            if not isinstance(value, str) and not allowed(value):
                raise UserError(f"{key}={value:g} is not allowed. {key} must be {wanted}.")
        values += expanded
    return tuple(dict.fromkeys(values))


def whole_numbers(key: str, given: Any) -> tuple[int, ...]:
    found = numbers(key, given, lambda value: value >= 1 and value % 1 == 0, "a whole number, 1 or more")
    return tuple(map(int, found))


def _number(text: str) -> float:
    base, is_power, exponent = text.partition("**")
    return math.pow(float(base), float(exponent)) if is_power else float(text)


def _expanded(key: str, text: str) -> list[float]:
    if not (span := re.fullmatch(r"(.+?)\.\.(.+?)(?::(\d+))?", text)):
        return [_number(text)]
    low, high = _number(span[1]), _number(span[2])
    if not 0 < low <= high < math.inf:
        raise UserError(f"{key}={text} is an empty range. It needs 0 < LOW ≤ HIGH, both finite.")
    if key == "degree" and not span[3]:
        return [float(degree) for degree in range(math.ceil(low), min(int(high), MOST_VALUES) + 1)]
    count = int(span[3]) if span[3] else max(round(math.log10(high / low)), 1) + 1
    if not 1 <= count <= MOST_VALUES:
        raise UserError(f"{key}={text} asks for {count:,} values. The grid takes from 1 to {MOST_VALUES:,}.")
    exact = (low * (high / low) ** (step / max(count - 1, 1)) for step in range(count))
    # Rounded, so that 0.1 is not 0.09999999999999999, and 2**-15 is just that.
    values = [
        2.0 ** round(math.log2(v)) if abs(math.log2(v) - round(math.log2(v))) < 1e-11 else float(f"{v:.12g}")
        for v in exact
    ]
    return [float(round(v)) for v in values] if key == "n_components" else values
