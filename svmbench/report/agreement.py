"""Solvers on identical settings: how their times compare, and whether their solutions agree."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmbench.records import Manifest, Run, RunRecord
from svmbench.report.grid import grouped, setting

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
    differences: Sequence[str]  # what the graded ones do not agree on

    @property
    def is_disagreement(self) -> bool:
        # Equally good optima can have different support vectors, as they do when rows repeat.
        return is_convex(self.records[0].run) and bool(set(self.differences) - {"support vectors"})

    def speed_up(self, record: RunRecord) -> float | None:
        """Over the reference solver, if that was timed on the same host."""
        for other in self.records:
            if (other.run.solver, other.host) == (REFERENCE, record.host):
                return other.fit_seconds / record.fit_seconds if other.fit_seconds and record.fit_seconds else None
        return None


def _differences(records: Sequence[RunRecord], manifest: Manifest) -> list[str]:
    # An ungraded solver, such as logistic regression, solves another problem.
    graded = [record for record in records if record.dual_objective is not None]
    limits = [  # the field, its name, and its relative and absolute tolerance
        ("dual_objective", "objective", max(OBJECTIVE_TOLERANCE, manifest.tol), 0),
        ("cv_accuracy", "CV accuracy", 0, max(ACCURACY_TOLERANCE, 2.01 / sum(manifest.train_class_sizes))),
        ("n_support", "support vectors", SUPPORT_TOLERANCE, 2),
    ]
    found = []
    for field, name, relative, absolute in limits:
        values = [value for record in graded if (value := getattr(record, field)) is not None]
        if values and max(values) - min(values) > max(absolute, relative * max(map(abs, values))):
            found.append(name)
    return found


def contests(records: Sequence[RunRecord], manifest: Manifest) -> dict[str, Contest]:
    """By setting, in the plan's order."""
    timed = (record for record in records if record.status == "ok" and record.fit_seconds is not None)
    groups = grouped(timed, setting)
    return {name: Contest(group, _differences(group, manifest)) for name, group in groups.items()}
