"""The solvers side by side."""

import statistics
from collections.abc import Iterable, Sequence

from svmbench.records import RunRecord, SavedSweep
from svmbench.report import grid, wording
from svmbench.report.agreement import REFERENCE, Contest, contests, is_convex, shared_contests, warnings
from svmbench.report.blocks import Block, Column, Figure, Row, Section, Table, Text, table
from svmbench.report.plot_costs import fit_times
from svmbench.report.wording import count, duration, residual, significant
from svmbench.wording import plural


def _threads(records: Iterable[RunRecord]) -> str:
    return ", ".join(map(str, sorted({record.threads for record in records if record.threads})))


def _times(factor: float | None) -> str:
    return "" if factor is None else f"{significant(factor)}×"


def _total(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return duration(sum(known)) if known else ""


def totals(shared: Sequence[Contest]) -> Table:
    """A row for each solver, over the settings that it shares with another."""
    entries: dict[str, list[tuple[RunRecord, float | None]]] = {}
    for contest in shared:
        for record in contest.records:
            entries.setdefault(record.run.solver, []).append((record, contest.speed_up(record)))
    rows = []
    for solver, pairs in entries.items():
        records, factors = [r for r, _ in pairs], [factor for _, factor in pairs if factor]
        violations = [r.kkt_violation for r in records if r.kkt_violation is not None]
        ranged = len(factors) > 1 and solver != REFERENCE
        cells = [
            solver,
            count(len(records)),
            _total(r.fit_seconds for r in records),
            _total(r.fit_cpu_seconds for r in records),
            _threads(records),
            _times(statistics.geometric_mean(factors) if factors else None),
            f"{_times(min(factors))} to {_times(max(factors))}" if ranged else "",
            residual(max(violations, default=None)),
        ]
        rows.append(Row(cells, "flag" if any(r.within_tolerance is False for r in records) else ""))
    titles = ["Settings", "Total fit time", "Total CPU time", "Threads allowed", f"Speed-up over {REFERENCE}"]
    titles += ["Its range", "Worst KKT violation"]
    columns = [Column("Solver", "name"), *map(Column, titles)]
    return table("solver-totals", "Over the shared settings; the speed-up is a geometric mean", columns, rows)


def _remark(contest: Contest, record: RunRecord) -> str:
    remarks = ["outside tolerance"] * (record.within_tolerance is False)
    if differences := contest.differences.get(record.run.solver):
        disagrees = record.run.solver in contest.dissenters
        kind = "disagrees" if disagrees else "differs" if is_convex(record.run) else "not convex"
        remarks.append(f"{kind}: {', '.join(differences)}")
    return "; ".join(remarks)


def _details(shown: Sequence[Contest], caption: str) -> Table:
    rows = []
    for contest in shown:
        for i, r in enumerate(contest.records):
            repeated = (r.fit_repeats or 0) > 1 and r.fit_seconds_min is not None
            cells = [grid.setting(r), r.run.solver, duration(r.fit_seconds)]
            cells.append(f"{duration(r.fit_seconds_min)} to {duration(r.fit_seconds_max)}" if repeated else "")
            cells.append(_times(contest.speed_up(r)) if len(contest.records) > 1 else "")
            cells += [count(r.threads), duration(r.fit_cpu_seconds), wording.parameter(r.dual_objective, 7)]
            cells += [residual(r.duality_gap), residual(r.kkt_violation), count(r.n_support), _remark(contest, r)]
            flagged = r.run.solver in contest.dissenters or r.within_tolerance is False
            rows.append(Row(cells, "flag" if flagged else "", starts_group=i == 0))
    titles = ["Fit", "Range of repeats", "Speed-up", "Threads allowed", "CPU time", "Dual objective", "Duality gap"]
    titles += ["KKT violation", "Support vectors"]
    columns = [Column("Setting", "prose"), Column("Solver", "name"), *map(Column, titles), Column("Check", "prose")]
    return table("solver-runs", caption, columns, rows)


def _agreement(shared: Sequence[Contest]) -> list[Text]:
    graded = [c for c in shared if sum(r.dual_objective is not None for r in c.records) > 1]
    convex = [c for c in graded if is_convex(c.records[0].run)]
    agreed = [c for c in convex if not c.dissenters]
    notes = []
    if convex:
        share = f"{len(agreed):,} of {plural(len(convex), 'convex setting')}"
        notes.append(f"The graded solvers agree in objective and accuracy on {share}.")
    if other_support := sum(bool(c.differences) for c in agreed):
        notes.append(f"On {other_support:,} of those their support-vector counts differ, as equal optima can.")
    if differing := sum(bool(c.differences) for c in graded if not is_convex(c.records[0].run)):
        notes.append(
            f"They differ on {plural(differing, 'setting')} whose problem is not convex (sigmoid, or "
            "poly with a negative coef0). There, solvers can stop at different local optima without fault."
        )
    if any(r.dual_objective is None for c in shared for r in c.records):
        notes.append("A solver without an objective is not graded, and may solve a different problem.")
    return [Text(" ".join(notes))] * bool(notes)


def solvers(sweep: SavedSweep) -> Section:
    by_setting, shared = contests(sweep.records, sweep.manifest), shared_contests(sweep)
    if not shared:
        best = [by_setting[s] for r in grid.family_winners(sweep.records) if (s := grid.setting(r)) in by_setting]
        if not best:
            return Section("Solvers", [])
        alone = Text(f"No setting was timed on two solvers. To compare them, add 'solver=[smo,qp,{REFERENCE}]'.")
        return Section("Solvers", [alone, *warnings(sweep), _details(best, "Each kernel's best setting")])

    blocks: list[Block] = [*warnings(sweep), *_agreement(shared), totals(shared)]
    compared = [record for contest in shared for record in contest.records]
    names = list(grid.grouped(sorted(compared, key=lambda r: r.run.index), lambda r: r.run.solver))
    if len({record.host for record in compared}) > 1:
        blocks.append(Text("Fits were timed on several hosts. Speed-ups compare fits of one host only.", "flag"))
    if REFERENCE not in names:
        blocks.append(Text(f"There is no speed-up, because {REFERENCE} shares no timed setting.", "aside"))
    if groups := {grid.setting(r): by_setting[grid.setting(r)].records for r in grid.family_winners(compared)}:
        caption = "At each kernel's best shared setting: the median of the cold fits, and a line over their range."
        blocks.append(Figure("fit-times", "Fit times", caption, fit_times(groups, names)))
    flagged_first = sorted(shared, key=lambda contest: not contest.dissenters)
    blocks.append(_details(flagged_first, "Each shared setting, with any disagreement first"))
    return Section("Solvers", blocks)
