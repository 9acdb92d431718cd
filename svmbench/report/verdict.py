"""The answer in a few sentences, for the top of the report and for the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmbench.records import Manifest, RunRecord, SavedSweep, ranked, simplicity
from svmbench.report import grid, wording
from svmbench.report.agreement import is_convex, warnings
from svmbench.report.blocks import Code, Text
from svmbench.report.inference import LEVEL, TEST_NAME, corrected_t_test, wilson_interval
from svmbench.report.wording import score
from svmbench.wording import plural

NOT_CONVEX = "Its problem is not convex, so another solver may stop at another local optimum and score."


@dataclass(frozen=True)
class Estimate:
    """How a run does on rows that it was not fitted to."""

    on_test: bool  # or else on out-of-fold predictions
    metric: str
    value: float
    bounds: Sequence[float] | None
    method: str
    rows: int

    @property
    def confidence(self) -> str:
        return f"95% {self.method} interval {wording.interval(self.bounds)}" if self.bounds else ""


def has_test_split(manifest: Manifest) -> bool:
    return any(manifest.test_class_sizes)


def held_out_accuracy(manifest: Manifest, record: RunRecord) -> Estimate | None:
    on_test = has_test_split(manifest)
    confusion = record.test_confusion if on_test else record.cv_confusion
    rows = sum(n for _, _, n in confusion)
    if not rows:
        return None
    correct = sum(n for true, predicted, n in confusion if true == predicted)
    return Estimate(on_test, "accuracy", correct / rows, wilson_interval(correct, rows), "Wilson", rows)


def estimates(sweep: SavedSweep, winner: RunRecord) -> list[Estimate]:
    """By the sweep's scorer, if that is not accuracy and there is a test split; then by accuracy."""
    manifest, found = sweep.manifest, []
    if manifest.scoring != "accuracy" and winner.test_score is not None:
        bounds, rows = sweep.findings.test_score_interval, sum(manifest.test_class_sizes)
        found.append(Estimate(True, manifest.scoring, winner.test_score, bounds, "bootstrap", rows))
    if accuracy := held_out_accuracy(manifest, winner):
        found.append(accuracy)
    return found


def baseline(manifest: Manifest) -> tuple[str, float]:
    """The training split's largest class, and its share of the rows on which the winner is judged."""
    majority = manifest.train_class_sizes.index(max(manifest.train_class_sizes))
    sizes = manifest.test_class_sizes if has_test_split(manifest) else manifest.train_class_sizes
    return manifest.classes[majority], sizes[majority] / sum(sizes)


def cv_summary(record: RunRecord) -> str:
    return " ± ".join(filter(None, [score(record.cv_score), score(record.cv_score_std)]))


def simpler_settings(ranking: Sequence[RunRecord]) -> list[tuple[RunRecord, float | None]]:
    """The best run of each setting simpler than the winner's, simplest first, with its p-value."""
    winner = ranking[0]
    best = [group[0] for group in grid.grouped(ranking, grid.setting).values()]
    simpler = sorted((r for r in best[1:] if simplicity(r) < simplicity(winner)), key=simplicity)
    return [(record, corrected_t_test(winner.fold_scores, record.fold_scores)) for record in simpler]


def simpler_ties(ranking: Sequence[RunRecord]) -> list[tuple[RunRecord, float]]:
    return [(record, p) for record, p in simpler_settings(ranking) if p is not None and p >= LEVEL]


def advice_verdict(sweep: SavedSweep) -> str:
    """Whether the recommendation held against the best run that did not follow it."""
    advice = sweep.manifest.advice

    def follows(record: RunRecord) -> bool:
        return (record.run.kernel, record.run.features) == (advice.kernel, advice.features)

    ranking = ranked(sweep.records)
    follower = next(filter(follows, ranking), None)
    rival = next((record for record in ranking if not follows(record)), None)
    subject = f"The advice ({grid.model_name(advice.kernel, advice.features)}, by rule {advice.rule})"
    if follower is None:
        was_run = any(map(follows, sweep.records))
        return f"{subject} {'was run, but none of its runs ended ok' if was_run else 'was not run'}."
    if rival is None:
        missing = "was run" if all(map(follows, sweep.records)) else "ended ok"
        return f"{subject} was followed. No rival kernel {missing}, so it is untested; +experiment=auto tests it."

    lead = round((follower.cv_score or 0) - (rival.cv_score or 0), 12)
    against = f"the best rival, {rival.run.name}, in cross-validated {sweep.manifest.scoring}"
    if lead == 0:
        return f"{subject} held: it drew with {against}."
    amount = score(abs(lead)) if abs(lead) >= 1e-4 else wording.residual(abs(lead))
    outcome = f"held: it won by {amount} over" if lead > 0 else f"did not hold: it lost by {amount} to"
    sentence = f"{subject} {outcome} {against}"
    if (p := corrected_t_test(follower.fold_scores, rival.fold_scores)) is None:
        return f"{sentence}."
    strength = "a statistical tie" if p >= LEVEL else "a significant difference"
    return f"{sentence} ({strength}, {'p<0.001' if p < 0.001 else 'p=' + wording.p_value(p)})."


def _completeness(sweep: SavedSweep) -> list[Text]:
    done, planned = len(sweep.records), sweep.manifest.n_runs
    notes = [f"The sweep is unfinished: {done:,} of {plural(planned, 'run')} ended."] * (done < planned)
    statuses = grid.grouped((r for r in sweep.records if r.status != "ok"), lambda r: r.status)
    if statuses:
        counts = ", ".join(f"{len(group):,} {status}" for status, group in statuses.items())
        notes.append(f"{sum(map(len, statuses.values())):,} of {plural(done, 'run')} did not end ok: {counts}.")
    return [Text(note, "flag") for note in notes]


def _generalisation(sweep: SavedSweep, winner: RunRecord) -> list[Text]:
    found = estimates(sweep, winner)
    results = "; ".join(f"{e.metric} {score(e.value)}" + (f" ({e.confidence})" if e.bounds else "") for e in found)
    if has_test_split(sweep.manifest):
        rows = plural(sum(sweep.manifest.test_class_sizes), "test row")
        sentence = f"On {rows}: {results}." if found else "The winner was not scored on the test split."
    else:
        sentence = "There is no test split."
        if found:
            sentence += f" Out-of-fold predictions give {results}."
            sentence += " That is optimistic: the same folds chose the winner." * (len(sweep.records) > 1)
    label, share = baseline(sweep.manifest)
    majority = f"The majority-class baseline (always “{label}”) has accuracy {score(share)}"
    accuracy = held_out_accuracy(sweep.manifest, winner)
    if accuracy and accuracy.bounds and accuracy.bounds[0] <= share:
        return [Text(sentence), Text(f"{majority}, and the winner's is not clearly higher.", "flag")]
    return [Text(sentence), Text(f"{majority}.")]


def _ties(ranking: Sequence[RunRecord]) -> list[Text]:
    method = f"by the {TEST_NAME} at the {LEVEL:.0%} level"
    if tied := simpler_ties(ranking):
        simplest = f"{grid.setting(tied[0][0])}, at {score(tied[0][0].cv_score)}"
        verb, which = ("is", ":") if len(tied) == 1 else ("are", "; the simplest is")
        return [Text(f"{plural(len(tied), 'simpler setting')} {verb} tied with it {method}{which} {simplest}.")]
    if any(p is not None for _, p in simpler_settings(ranking)):
        return [Text(f"No simpler setting is tied with it {method}.")]
    return [Text("No simpler setting was scored.")] * (len(ranking) > 1)


def _edge(sweep: SavedSweep, winner: RunRecord) -> list[Text | Code]:
    around = grid.slice_through(winner, sweep.records)
    ends = [f"the {'largest' if way > 0 else 'smallest'} {name}" for name, way in grid.edges(around).items()]
    if not ends:
        return []
    return [
        Text(f"The winner is on the grid's edge, with {wording.joined(ends)} tried. A wider grid:", "flag"),
        Code(grid.wider_command(around, sweep.manifest.overrides)),
    ]


def answer(sweep: SavedSweep) -> list[Text | Code]:
    manifest, ranking = sweep.manifest, ranked(sweep.records)
    if not ranking:
        no_winner = Text("No run ended ok, so there is no winner.", "flag")
        return [no_winner, *_completeness(sweep), Text(advice_verdict(sweep))]
    winner = ranking[0]
    result = f"cross-validated {manifest.scoring} {cv_summary(winner)}"
    folds = f"mean ± standard deviation over {len(winner.fold_scores) or manifest.cv} folds"
    return [
        Text(f"Winner: {winner.run.name}, with {result} ({folds})."),
        *[Text(NOT_CONVEX)] * (not is_convex(winner.run)),
        *_generalisation(sweep, winner),
        *_ties(ranking),
        Text(advice_verdict(sweep)),
        *_completeness(sweep),
        *warnings(sweep),
        *_edge(sweep, winner),
    ]


def headline(sweep: SavedSweep) -> list[str]:
    """The answer as plain text. The command for a wider grid, if any, is the last item, alone."""
    return [block.text for block in answer(sweep)]
