"""Solvers on identical settings: how their times compare, and whether their solutions agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from svmbench.records import Manifest, Run, RunRecord, SavedSweep
from svmbench.report import wording
from svmbench.report.blocks import Text
from svmbench.report.grid import grouped, setting
from svmbench.wording import plural

REFERENCE = "sklearn"
OBJECTIVE_TOLERANCE = 1e-3  # relative; a looser `tol` takes its place
ACCURACY_TOLERANCE = 0.01  # or two rows, if that is more
SUPPORT_TOLERANCE = 0.05  # relative, or two vectors


def is_convex(run: Run) -> bool:
    """Whether the kernel is positive semidefinite on all data, so that the optimal value is unique."""
    return run.kernel != "sigmoid" and not (run.kernel == "poly" and (run.coef0 or 0) < 0)


@dataclass(frozen=True)
class Contest:
    """The timed `ok` runs of one setting."""

    records: Sequence[RunRecord]
    differences: Mapping[str, Sequence[str]]  # by solver: where it departs from the fit that the grader rates best

    @property
    def dissenters(self) -> list[str]:
        # Equally good optima can have different support vectors, as they do when rows repeat.
        differing = [solver for solver, found in self.differences.items() if set(found) - {"support vectors"}]
        return differing if is_convex(self.records[0].run) else []

    def speed_up(self, record: RunRecord) -> float | None:
        """Over the reference solver, if that was timed on the same host."""
        for other in self.records:
            if (other.run.solver, other.host) == (REFERENCE, record.host):
                return other.fit_seconds / record.fit_seconds if other.fit_seconds and record.fit_seconds else None
        return None


def _differences(records: Sequence[RunRecord], manifest: Manifest) -> dict[str, list[str]]:
    # An ungraded solver, such as logistic regression, solves another problem.
    graded = [record for record in records if record.dual_objective is not None]
    limits = [  # the field, its name, and its relative and absolute tolerance
        ("dual_objective", "objective", max(OBJECTIVE_TOLERANCE, manifest.tol), 0),
        ("cv_accuracy", "CV accuracy", 0, max(ACCURACY_TOLERANCE, 2.01 / sum(manifest.train_class_sizes))),
        ("n_support", "support vectors", SUPPORT_TOLERANCE, 2),
    ]
    graded.sort(key=lambda record: (record.within_tolerance is False, record.kkt_violation or 0))
    found: dict[str, list[str]] = {}
    for record in graded[1:]:
        for field, name, relative, absolute in limits:
            best, own = getattr(graded[0], field), getattr(record, field)
            if None not in (best, own) and abs(best - own) > max(absolute, relative * max(abs(best), abs(own))):
                found.setdefault(record.run.solver, []).append(name)
    return found


def contests(records: Sequence[RunRecord], manifest: Manifest) -> dict[str, Contest]:
    """By setting, in the plan's order."""
    timed = (record for record in records if record.status == "ok" and record.fit_seconds is not None)
    groups = grouped(timed, setting)
    return {name: Contest(group, _differences(group, manifest)) for name, group in groups.items()}


def shared_contests(sweep: SavedSweep) -> list[Contest]:
    return [each for each in contests(sweep.records, sweep.manifest).values() if len(each.records) > 1]


def warnings(sweep: SavedSweep) -> list[Text]:
    found = []
    if disputed := [each for each in shared_contests(sweep) if each.dissenters]:
        first, solver = disputed[0], disputed[0].dissenters[0]
        found.append(
            f"The solvers disagree on {plural(len(disputed), 'convex setting')}. On {first.records[0].run.setting}, "
            f"{solver} departs from the most exact fit in {wording.joined(first.differences[solver])}."
        )
    loose = (record for record in sweep.records if record.status == "ok" and record.within_tolerance is False)
    for solver, group in grouped(loose, lambda record: record.run.solver).items():
        worst = wording.residual(max(record.kkt_violation or 0 for record in group))
        found.append(
            f"The grader finds {solver} outside the tolerance in {plural(len(group), 'fit')} that it called ok, "
            f"with a KKT violation of up to {worst}."
        )
    return [Text(text, "flag") for text in found]
