"""The order of work: which runs go together, and which of them get a cold fit."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from svmbench.engine.backends import Backend
from svmbench.engine.workload import Batch
from svmbench.records import Run, RunRecord, ranked
from svmbench.sweep.plan import refusal

LONGEST_CHAIN = 32  # bounds both the multipliers in memory and the work that an interruption loses


class Executor(Protocol):
    width: int

    def run(self, batches: Iterable[Batch]) -> Iterator[RunRecord]: ...


def finish_runs(
    runs: Sequence[Run], done: Sequence[RunRecord], backends: Mapping[str, Backend], executor: Executor, refit: str
) -> Generator[RunRecord, None, None]:
    """A record for each run that is not yet `done`, as it finishes."""
    finished = {record.run.index for record in done}
    pending = []
    for run in runs:
        if run.index in finished:
            continue
        if reason := refusal(run, backends[run.solver]):
            yield RunRecord(run, "unsupported", reason)
        else:
            pending.append(run)
    chains = _chains(pending, backends)
    width = executor.width
    batches = [Batch(tuple(chains[i : i + width]), fit=refit == "all") for i in range(0, len(chains), width)]
    if refit == "all":
        yield from executor.run(batches)
    else:
        yield from _fit_only_winners(executor.run(batches), done, executor)


def _chains(runs: Sequence[Run], backends: Mapping[str, Backend]) -> list[tuple[Run, ...]]:
    groups = defaultdict(list)
    for run in runs:
        shares = backends[run.solver].shares_work or run.features != "none"
        groups[replace(run, index=0, C=None) if shares else run].append(run)
    ascending = [sorted(group, key=lambda run: run.C or 0) for group in groups.values()]
    return [tuple(group[i : i + LONGEST_CHAIN]) for group in ascending for i in range(0, len(group), LONGEST_CHAIN)]


def _family(record: RunRecord) -> tuple[str, str | None, str]:
    return record.run.solver, record.run.kernel, record.run.features


def _fit_only_winners(
    scored: Iterable[RunRecord], done: Sequence[RunRecord], executor: Executor
) -> Iterator[RunRecord]:
    """Each solver and kernel's leader is held back until the end. A beaten run is final at once."""
    leaders = {_family(record): record for record in reversed(ranked(done))}
    stored = {record.run.index for record in done}
    for record in scored:
        rivals = [record, *([leaders[_family(record)]] if _family(record) in leaders else [])]
        best = next(iter(ranked(rivals)), None)
        if best:
            leaders[_family(record)] = best
        yield from (rival for rival in rivals if rival is not best and rival.run.index not in stored)
    yield from executor.run(Batch(scored=(r,)) for r in leaders.values() if r.run.index not in stored)
