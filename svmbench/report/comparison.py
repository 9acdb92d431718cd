"""The page that compares sweeps across data sets."""

import math
from collections.abc import Mapping, Sequence

from svmbench.records import SavedSweep, ranked
from svmbench.report import grid, section_runs, section_solvers, verdict, wording
from svmbench.report.agreement import warnings
from svmbench.report.blocks import Block, Column, Facts, Figure, Page, Row, Section, Table, Text, table
from svmbench.report.inference import performance_ratios
from svmbench.report.plot_costs import performance_profiles
from svmbench.report.wording import count, score
from svmbench.wording import plural

Sweeps = Mapping[str, SavedSweep]  # by the name that the page gives each


def problems(sweeps: Sequence[SavedSweep], field: str) -> list[dict[str, float]]:
    """The solvers' costs on each setting of each sweep that at least two of them tried."""
    found = []
    for sweep in sweeps:
        # An ok run without a time was never fitted (refit=best), which is not a failure.
        tried = [r for r in sweep.records if (getattr(r, field) if r.status == "ok" else r.status != "unsupported")]
        for group in grid.grouped(tried, grid.setting).values():
            if len(group) > 1:
                found.append({r.run.solver: getattr(r, field) if r.status == "ok" else math.inf for r in group})
    return found


def _winners(sweeps: Sweeps) -> Table:
    rows = []
    for name, sweep in sweeps.items():
        manifest, ranking = sweep.manifest, ranked(sweep.records)
        cells = [name, count(sum(manifest.train_class_sizes)), count(manifest.n_features)]
        cells += [count(len(manifest.classes)), f"{len(ranking):,} of {manifest.n_runs:,}", manifest.scoring]
        cells += [ranking[0].run.name, verdict.cv_summary(ranking[0])] if ranking else ["none", ""]
        test = [e for e in verdict.estimates(sweep, ranking[0]) if e.on_test] if ranking else []
        cells.append(score(test[0].value) if test else "" if verdict.has_test_split(manifest) else "no split")
        cells.append(wording.interval(test[0].bounds) if test and test[0].bounds else "")
        rows.append(Row([*cells, score(verdict.baseline(manifest)[1])]))
    columns = [Column("Data set", "prose"), *map(Column, ("Training rows", "Features", "Classes", "Runs ok"))]
    columns += [Column("Scorer", "name"), Column("Winner", "prose")]
    columns += map(Column, ("CV score", "Test score", "95% interval", "Baseline accuracy"))
    return table("sweeps", "Each sweep's winner", columns, rows)


def _kernels(sweeps: Sweeps) -> list[Block]:
    best = {name: {grid.family(r): r for r in grid.family_winners(s.records)} for name, s in sweeps.items()}
    families = list(dict.fromkeys(family for winners in best.values() for family in winners))
    rows = [
        Row([name, *(score(winners[family].cv_score) if family in winners else "" for family in families)])
        for name, winners in best.items()
    ]
    columns = [Column("Data set", "prose"), *map(Column, families)]
    return [table("kernels", "Each kernel's best cross-validated score", columns, rows)] if families else []


def _solvers(sweeps: Sweeps) -> list[Block]:
    every = list(sweeps.values())
    timed = problems(every, "fit_seconds")
    if not timed:
        return [Text("No sweep timed two solvers on the same setting, so there is no performance profile.")]
    wall, cpu = performance_ratios(timed), performance_ratios(problems(every, "fit_cpu_seconds"))
    panels = {title: ratios for title, ratios in (("Fit time", wall), ("CPU time", cpu)) if ratios}
    caption = (
        f"After Dolan and Moré, over {plural(len(timed), 'problem')}: a problem is one setting of one "
        "sweep that at least two solvers tried. A curve gives the share of a solver's problems that it "
        "finished within a factor of the best time, so higher is better. A run that did not end ok "
        "never counts as finished."
    )
    image = performance_profiles(panels, list({**wall, **cpu}))
    blocks: list[Block] = [Figure("performance-profiles", "Performance profiles", caption, image)]
    if any(len(ratios) < len(timed) for ratios in wall.values()):
        blocks.append(Text("Not every solver tried every problem, so the curves cover different problems.", "flag"))
    rows = [
        Row([solver, *map(count, (len(r), sum(map(math.isfinite, r)), r.count(1), sum(x <= 2 for x in r)))])
        for solver, r in wall.items()
    ]
    columns = [Column("Solver", "name"), *map(Column, ("Problems tried", "Ended ok", "Fastest", "Within 2×"))]
    blocks.append(table("profiles", "The profile of fit time, in numbers", columns, rows))
    if shared := [contest for sweep in every for contest in section_solvers.shared_contests(sweep)]:
        blocks.append(section_solvers.totals(shared))
    for name, sweep in sweeps.items():
        blocks += [Text(f"{name}: {flag.text}", "flag") for flag in warnings(sweep)]
    return blocks


def comparison_page(every: Sequence[SavedSweep]) -> Page:
    datasets = [sweep.manifest.dataset for sweep in every]
    sweeps = {
        name if datasets.count(name) == 1 else f"{name} ({sweep.manifest.sweep_id})": sweep
        for name, sweep in zip(datasets, every, strict=True)
    }
    advice = Facts([(name, verdict.advice_verdict(sweep)) for name, sweep in sweeps.items()])
    sections = [
        Section("Winners", [_winners(sweeps), *_kernels(sweeps)]),
        Section("Solvers", _solvers(sweeps)),
        Section("Recommendations", [advice]),
        Section("Provenance", [block for s in sweeps.values() for block in section_runs.origin(s.manifest)]),
    ]
    runs = sum(len(sweep.records) for sweep in sweeps.values())
    subtitle = f"{plural(len(set(datasets)), 'data set')} · {plural(runs, 'run')}"
    return Page(f"Comparison of {plural(len(sweeps), 'sweep')}", subtitle, sections)
