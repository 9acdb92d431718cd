"""Numbers and lists as the reader sees them. What does not apply is the empty string."""

import math
from collections.abc import Sequence


def score(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"


def interval(bounds: Sequence[float]) -> str:
    return f"{score(bounds[0])} to {score(bounds[1])}"


def count(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def significant(value: float) -> str:
    """Three digits, with their trailing zeros and without an exponent."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{significant(seconds * 1000)} ms" if seconds < 1 else f"{significant(seconds)} s"


def residual(value: float | None) -> str:
    return "" if value is None else f"{value:.1e}"


def parameter(value: float | str | None, digits: int = 6) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:.{digits}g}"


def p_value(p: float | None) -> str:
    if p is None:
        return ""
    # Rounded down, so that a p below the level never reads as the level itself.
    return f"{math.floor(p * 1000) / 1000:.3f}"


def joined(words: Sequence[str]) -> str:
    """As in 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
