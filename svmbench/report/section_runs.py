"""The answer, the leaderboard, the tuning maps and the provenance."""

from svmbench.records import Manifest, RunRecord, SavedSweep, ranked
from svmbench.report import grid, verdict, wording
from svmbench.report.blocks import Block, Code, Column, Facts, Figure, Row, Section, Text, Tile, Tiles, table
from svmbench.report.inference import LEVEL, TEST_NAME, corrected_t_test
from svmbench.report.plot_costs import trade_offs
from svmbench.report.plot_heat_maps import heat_maps
from svmbench.report.wording import count, duration, parameter, score
from svmbench.wording import plural


def solver_name(record: RunRecord) -> str:
    solver, used = record.run.solver, record.solver_used
    name = f"{solver} ({used})" if used and used.casefold() != solver.casefold() else solver
    return f"{name}, outside tolerance" if record.within_tolerance is False else name


def _tiles(sweep: SavedSweep, winner: RunRecord) -> Tiles:
    manifest = sweep.manifest
    tiles = [
        Tile("Winner", grid.setting(winner), f"solver {solver_name(winner)}"),
        Tile(f"Cross-validated {manifest.scoring}", score(winner.cv_score), _spread(winner)),
    ]
    for estimate in verdict.estimates(sweep, winner)[:1]:
        label = f"{'Test' if estimate.on_test else 'Out-of-fold'} {estimate.metric}"
        detail = f"95% interval {wording.interval(estimate.bounds)}" if estimate.bounds else ""
        tiles.append(Tile(label, score(estimate.value), detail))
    return Tiles([*tiles, Tile("Baseline accuracy", score(verdict.baseline(manifest)[1]), "majority class")])


def _spread(record: RunRecord) -> str:
    return "" if record.cv_score_std is None else f"± {score(record.cv_score_std)} over the folds"


def answer(sweep: SavedSweep) -> Section:
    ranking = ranked(sweep.records)
    if not ranking:
        return Section("The answer", verdict.answer(sweep))
    blocks: list[Block] = [_tiles(sweep, ranking[0]), *verdict.answer(sweep)]
    if tied := verdict.simpler_ties(ranking):
        columns = [Column("Setting", "name"), Column("Solver", "name"), Column("CV score")]
        columns += [Column("Behind by"), Column("p"), Column("Support vectors")]
        rows = []
        for record, p in tied:
            behind = abs((ranking[0].cv_score or 0) - (record.cv_score or 0))
            cells = [grid.setting(record), solver_name(record), verdict.cv_summary(record), score(behind)]
            rows.append(Row([*cells, wording.p_value(p), count(record.n_support)]))
        caveat = (
            f"A tie is p ≥ {LEVEL}, two-sided, in a test that allows for the overlap of the training folds. "
            "It means that these folds cannot tell two settings apart, not that they are equally good."
        )
        blocks += [table("ties", "Simpler settings tied with the winner", columns, rows), Text(caveat, "aside")]
    return Section("The answer", blocks)


def recommendation(sweep: SavedSweep) -> Section:
    advice, ranking = sweep.manifest.advice, ranked(sweep.records)
    advised = f"{grid.model_name(advice.kernel, advice.features)}, on solver {advice.solver} (rule {advice.rule})"
    facts = [
        ("Recommended", advised),
        ("Why", advice.reason),
        ("Measured winner", ranking[0].run.name if ranking else "none"),
        ("Verdict", verdict.advice_verdict(sweep)),
    ]
    return Section("Recommendation", [Facts(facts), Text("The recommended sweep:"), Code(advice.command)])


def _leaderboard_row(rank: int, record: RunRecord, winner: RunRecord, on_test: bool) -> Row:
    run = record.run
    p = None if record is winner else corrected_t_test(winner.fold_scores, record.fold_scores)
    cells = [str(rank), solver_name(record), run.kernel or "", "" if run.features == "none" else run.features]
    cells += map(parameter, (run.n_components, run.C, run.gamma, run.degree, run.coef0))
    cells += [score(record.cv_score), score(record.cv_score_std), wording.p_value(p)]
    cells += [score(record.test_score if on_test else None), score(record.train_accuracy)]
    cells += [count(record.n_support), duration(record.fit_seconds), duration(record.predict_seconds)]
    return Row(cells, "winner" if record is winner else "")


def leaderboard(sweep: SavedSweep) -> Section:
    ranking, blocks = ranked(sweep.records), list[Block]()
    if ranking:
        columns = [Column("Rank"), *(Column(title, "name") for title in ("Solver", "Kernel", "Features"))]
        columns += map(Column, ("Components", "C", "gamma", "degree", "coef0", "CV score", "CV std", "p"))
        columns += map(Column, ("Test score", "Train accuracy", "Support vectors", "Fit", "Predict"))
        on_test = verdict.has_test_split(sweep.manifest)
        rows = [_leaderboard_row(i + 1, record, ranking[0], on_test) for i, record in enumerate(ranking)]
        caption = f"{plural(len(rows), 'run')} that ended ok, by {sweep.manifest.scoring}"
        method = (
            "Runs are ranked by cross-validation alone, never by the test split; equal scores go to the "
            f"simpler setting. p compares a run with the winner by the {TEST_NAME}."
        )
        blocks += [table("runs", caption, columns, rows), Text(method, "aside")]
    if rows := [Row([r.run.name, r.status, r.message]) for r in sweep.records if r.status != "ok"]:
        columns = [Column("Run", "name"), Column("Status", "name"), Column("Reason", "prose")]
        blocks.append(table("not-ok", f"{plural(len(rows), 'run')} that did not end ok", columns, rows))
    return Section("Leaderboard", blocks)


def tuning(sweep: SavedSweep) -> Section:
    ranking, blocks = ranked(sweep.records), list[Block]()
    if ranking and (diagnosis := grid.diagnosis(grid.slice_through(ranking[0], sweep.records))):
        blocks.append(Text(diagnosis))
    slices = [grid.slice_through(best, sweep.records) for best in grid.family_winners(ranking)]
    if slices := [each for each in slices if len(each.cells) > 1]:
        caption = (
            "Each row shows the solver and other parameters of that kernel's best run, which is framed. "
            "A column shares one colour scale. Grey cells have no such result from a run that ended ok."
        )
        image = heat_maps(slices, sweep.manifest.scoring)
        blocks.append(Figure("heat-maps", "Heat maps over C and gamma", caption, image))
    if costs := trade_offs(ranking, sweep.manifest.scoring):
        split = "test" if verdict.has_test_split(sweep.manifest) else "training"
        caption = f"A point is a fitted run; up and to the left is better. Times are for the whole {split} split."
        blocks.append(Figure("trade-offs", "Score against model size and prediction time", caption, costs))
    return Section("Tuning", blocks)


def _pairs(values: dict[str, str]) -> str:
    # Sorted, because a store need not keep a mapping's order.
    return ", ".join(f"{name} {value}" for name, value in sorted(values.items()))


def origin(manifest: Manifest) -> list[Block]:
    train, test = sum(manifest.train_class_sizes), sum(manifest.test_class_sizes)
    split = f"{train:,} training rows in {manifest.cv} folds, " + (f"{test:,} test rows" if test else "no test split")
    facts = [
        ("Sweep", f"{manifest.sweep_id}, in experiment {manifest.experiment}, started {manifest.created}"),
        ("Data set", manifest.dataset),
        ("Data hash", manifest.data_hash),
        ("Splits", split),
        ("Split hash", manifest.split_hash),
        ("Seed", str(manifest.seed)),
        ("Solver tolerance", parameter(manifest.tol)),
        ("Versions", _pairs(manifest.versions)),
        ("Hardware", "; ".join(f"{name}: {value}" for name, value in sorted(manifest.hardware.items()))),
        ("Git commit", manifest.git_commit or ""),
    ]
    return [Facts([pair for pair in facts if pair[1]]), Code(manifest.command)]


def provenance(manifest: Manifest) -> Section:
    summary: list[Block] = [Text("The data, as it was read:"), Code("\n".join(manifest.data_summary))]
    return Section("Provenance", origin(manifest) + summary * bool(manifest.data_summary))
