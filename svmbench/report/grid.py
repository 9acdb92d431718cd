"""Where a run lies in its C × gamma grid, and which way to move from there."""

import math
import shlex
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from svmbench.records import Run, RunRecord, ranked, simplicity
from svmbench.report import wording

Key = TypeVar("Key", bound=Hashable)
Value = float | str | None

OVERFIT_GAP = 0.05  # training accuracy above the cross-validated one
UNDERFIT_ACCURACY = 0.9  # on the training rows
LONGEST_LIST = 10  # a longer grid is written as a range


def grouped(records: Iterable[RunRecord], key: Callable[[RunRecord], Key]) -> dict[Key, list[RunRecord]]:
    groups: dict[Key, list[RunRecord]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups


def model_name(kernel: str, features: str) -> str:
    return kernel if features == "none" else f"{kernel} with {features} features"


def family(record: RunRecord) -> str:
    """A run's kernel and added features. A plug-in without a kernel is a family of its own."""
    return model_name(record.run.kernel or record.run.solver, record.run.features)


def setting(record: RunRecord) -> str:
    """What solvers are compared on. Plug-ins without a kernel are different models, and share none."""
    return record.run.setting if record.run.kernel else record.run.name


def family_winners(records: Iterable[RunRecord]) -> list[RunRecord]:
    """The best run of each family, simplest first."""
    return sorted((group[0] for group in grouped(ranked(records), family).values()), key=simplicity)


@dataclass(frozen=True)
class Slice:
    """The runs that differ from `best` in C and gamma alone."""

    best: RunRecord
    cells: dict[tuple[Value, Value], RunRecord]  # by (C, gamma)
    axes: dict[str, dict[Value, float]]  # for C and gamma: each value as given and as a number, ascending

    @property
    def fixed(self) -> Run:
        return replace(self.best.run, C=None, gamma=None)

    def has_tried(self, name: str, direction: int) -> bool:
        """Whether the axis goes on beyond the best run, upwards (1) or downwards (−1)."""
        axis = self.axes[name]
        own = axis[getattr(self.best.run, name)]
        return any(number > own if direction > 0 else number < own for number in axis.values())


def slice_through(best: RunRecord, records: Iterable[RunRecord]) -> Slice:
    def rest(run: Run) -> tuple[object, ...]:
        return run.solver, run.kernel, run.degree, run.coef0, run.features, run.n_components

    cells: dict[tuple[Value, Value], RunRecord] = {
        (r.run.C, r.run.gamma): r for r in records if rest(r.run) == rest(best.run)
    }
    axes: dict[str, dict[Value, float]] = {"C": {}, "gamma": {}}
    for (c, gamma), record in cells.items():
        axes["C"][c] = record.run.C or 0.0
        number = record.gamma_value if isinstance(gamma, str) else gamma
        axes["gamma"][gamma] = number or axes["gamma"].get(gamma, 0.0)
    ascending = {name: dict(sorted(axis.items(), key=lambda item: item[1])) for name, axis in axes.items()}
    return Slice(best, cells, ascending)


def edges(grid: Slice) -> dict[str, int]:
    """The swept parameters whose best value is the largest (1) or the smallest (−1) that was tried."""
    found = {}
    for name, axis in grid.axes.items():
        own = axis[getattr(grid.best.run, name)]
        above, below = grid.has_tried(name, 1), grid.has_tried(name, -1)
        # Nothing lies beyond the hard margin.
        if above != below and 0 < own < math.inf:
            found[name] = 1 if below else -1
    return found


def widened(axis: dict[Value, float], direction: int) -> str:
    """The axis with two more powers of ten at one end, in the command line's syntax."""
    numbers = [number for number in axis.values() if 0 < number < math.inf]
    end = max(numbers) if direction > 0 else min(numbers)
    added = [end * 10.0**direction, end * 100.0**direction]
    if len(axis) + 2 > LONGEST_LIST and list(axis) == numbers:
        low, high = min(numbers + added), max(numbers + added)
        steps = (len(numbers) - 1) * math.log(high / low) / math.log(numbers[-1] / numbers[0])
        return f"{low:g}..{high:g}:{min(round(steps) + 1, 2 * len(numbers))}"
    values = [*axis, *added] if direction > 0 else [*reversed(added), *axis]
    return "[" + ",".join(map(wording.parameter, values)) + "]"


def wider_command(grid: Slice, overrides: Sequence[str]) -> str:
    wider = {name: widened(grid.axes[name], direction) for name, direction in edges(grid).items()}
    dropped = {*wider, "resume", "output_dir"}
    kept = [word for word in overrides if word.partition("=")[0].lstrip("+") not in dropped]
    return shlex.join(["python", "-m", "svmbench", *kept, *(f"{k}={v}" for k, v in wider.items())])


def _remedy(grid: Slice, direction: int) -> str:
    """Which way to move against underfitting (1) or overfitting (−1), given what the grid has tried."""
    ends = (None, math.inf) if direction > 0 else (None,)
    names = [name for name in grid.axes if getattr(grid.best.run, name) not in ends]
    if not names:
        return ""
    word, effect = ("larger", "a closer fit") if direction > 0 else ("smaller", "a smoother boundary")
    advice = f"A {word} {' or '.join(names)} gives {effect}"
    if untried := [name for name in names if not grid.has_tried(name, direction)]:
        return f"{advice}, and no {word} {' or '.join(untried)} was tried."
    likelier = "the classes may overlap in these features" if direction > 0 else "more rows may help more"
    return f"{advice}, but the grid's {word} values scored no better, so {likelier}."


def diagnosis(grid: Slice) -> str | None:
    """Whether the best run under- or overfits, and which way to move C and gamma."""
    train, held_out = grid.best.train_accuracy, grid.best.cv_accuracy
    if train is None or held_out is None:
        return None
    moves = [f"a {'larger' if way > 0 else 'smaller'} {name}" for name, way in edges(grid).items()]
    if train - held_out > OVERFIT_GAP:
        finding, remedy = "overfits", _remedy(grid, -1)
    elif train < UNDERFIT_ACCURACY:
        finding, remedy = "may underfit", _remedy(grid, 1)
    else:
        names = " or ".join(name for name in grid.axes if getattr(grid.best.run, name) is not None)
        finding = "neither underfits nor overfits"
        remedy = f"That gives no reason to move {names}." if names and not moves else ""
    evidence = f"accuracy is {train:.1%} on its training rows and {held_out:.1%} in cross-validation"
    beyond = f"It is on the grid's edge, so try {wording.joined(moves)}." if moves else ""
    return " ".join(filter(None, [f"The winner {finding}: {evidence}.", remedy, beyond]))
