"""What a sweep prints. Results go to stdout and progress to stderr, and all of it is plain text."""

import sys
import time
from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from svmbench.records import RunRecord, SavedSweep, ranked
from svmbench.report import wording
from svmbench.report.verdict import headline
from svmbench.wording import plural, printable

LEADERS = 10


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    """Drawn only when a run ends: a timer thread would disturb the timed fits."""

    def __init__(self, total: int) -> None:
        self._total, self._began, self._shown = total, time.monotonic(), 0.0

    def show(self, done: int, latest: RunRecord) -> None:
        elapsed, live, last = time.monotonic() - self._began, sys.stderr.isatty(), done == self._total
        if last or not self._shown or elapsed - self._shown > (0.1 if live else 2):
            self._shown = elapsed
            line = f"{done}/{self._total} runs, {elapsed:.0f} s: {latest.run.name}"
            print(
                f"\r\x1b[K{line[:79]}" if live else line,
                end="\n" if last or not live else "",
                file=sys.stderr,
                flush=True,
            )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], n_text_columns: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(header):
        table.add_column(name, justify="left" if position < n_text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)


def show_results(sweep: SavedSweep) -> None:
    leaders = ranked(sweep.records)[:LEADERS]
    if leaders:
        say("", f"Leaderboard, by cross-validated {sweep.manifest.scoring}:")
        columns = {
            "solver": [r.run.solver for r in leaders],
            "setting": [r.run.setting for r in leaders],
            "cv": [wording.score(r.cv_score) for r in leaders],
            "±": [wording.score(r.cv_score_std) for r in leaders],
            "test": [wording.score(r.test_score) for r in leaders],
            "SVs": [wording.count(r.n_support) for r in leaders],
            "fit": [wording.duration(r.fit_seconds) for r in leaders],
        }
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        print_table(list(columns), list(zip(*columns.values(), strict=True)), 2)
    troubles = Counter((r.run.solver, r.status, r.message) for r in sweep.records if r.status != "ok")
    for (solver, status, message), count in troubles.most_common(5):
        say(f"{plural(count, 'run')} of {solver}, {status}: {' '.join(message.split())}")
    say("", *headline(sweep))
