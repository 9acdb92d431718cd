"""Turns a batch of runs into records on this host. Whatever happens to a run becomes its record."""

import math
import statistics
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from svmbench.engine import host_lock
from svmbench.engine.confusion import label_scores, summed
from svmbench.engine.pool import Pool, Task
from svmbench.engine.process import ChildFailed
from svmbench.engine.workload import Batch, FoldResult, Workload
from svmbench.estimator.inputs import thread_count
from svmbench.records import Run, RunRecord


class Runner:
    def __init__(self, workload: Workload, pool: Pool) -> None:
        self._workload, self._pool = workload, pool
        self.width = thread_count(workload.n_jobs)  # the chains that a batch needs, to keep every core busy
        self._spent: dict[int, float] = defaultdict(float)
        train_labels = workload.dataset.y[workload.splits.train]
        self._baseline = float(np.bincount(train_labels).max() / len(train_labels))
        pool.load(workload, self.width)

    def run(self, batches: Iterable[Batch]) -> Iterator[RunRecord]:
        for batch in batches:
            with host_lock.working():
                records = self._cross_validate(batch.chains)
            to_fit = list(batch.scored)
            for record in records:
                if batch.fit and record.cv_score is not None:
                    to_fit.append(record)
                else:
                    yield record
            if to_fit:
                with host_lock.alone():
                    yield from map(self._fit, to_fit)

    def _seconds_left(self, run: Run) -> float:
        return max(self._workload.timeout - self._spent[run.index], 1e-3)

    def _cross_validate(self, chains: tuple[tuple[Run, ...], ...]) -> list[RunRecord]:
        n_folds = len(self._workload.splits.folds)
        jobs = [(chain, fold) for fold in range(n_folds) for chain in chains]
        # Our own solvers take a worker's threads, which start sooner than processes and share their folds.
        together = tuple(job for job in jobs if job[0][0].solver in self._workload.threaded_solvers)
        groups = [together, *((job,) for job in jobs if job[0][0].solver not in self._workload.threaded_solvers)]
        waiting = deque(Task("cross_validate", group) for group in groups if group)
        results: dict[int, dict[int, FoldResult]] = defaultdict(dict)
        failures: dict[int, ChildFailed] = {}

        def runs_of(task: Task) -> list[Run]:
            return [run for chain, _ in task.arguments for run in chain]

        def seconds_for(task: Task) -> float | None:
            runs = runs_of(task)
            return None if all(run.index in failures for run in runs) else min(map(self._seconds_left, runs))

        for task, outcome in self._pool.run(waiting, seconds_for):
            if not isinstance(outcome, ChildFailed):
                for (chain, fold), fold_results in zip(task.arguments, outcome, strict=True):
                    for run, result in zip(chain, fold_results, strict=True):
                        results[run.index][fold] = result
                        self._spent[run.index] += result.seconds
            elif len(runs := runs_of(task)) > 1:  # only on their own do the runs show whose fault it was
                alone = [((run,), fold) for chain, fold in task.arguments for run in chain]
                waiting.extend(Task("cross_validate", (job,)) for job in alone)
            else:
                failures.setdefault(runs[0].index, outcome)
        return [
            self._failed(RunRecord(run), failures[run.index], "Cross-validation")
            if run.index in failures
            else self._scored(run, [results[run.index][fold] for fold in range(n_folds)])
            for chain in chains
            for run in chain
        ]

    def _scored(self, run: Run, folds: list[FoldResult]) -> RunRecord:
        scores = [fold.score for fold in folds]
        if not all(map(math.isfinite, scores)):
            cause = "is not a number on some fold, which may lack a class. Lower cv, or choose another scorer"
            return RunRecord(run, "failed", f"scoring={self._workload.settings.scoring} {cause}.")
        accuracy, balanced, f1 = map(statistics.fmean, zip(*(label_scores(f.confusion) for f in folds), strict=True))
        problem = next((fold.problem for fold in folds if fold.problem), None)
        return RunRecord(
            run,
            status="not_converged" if problem else "ok",
            message=problem or "",
            solver_used=folds[0].solver_used,
            gamma_value=folds[0].gamma_value,
            cv_score=statistics.fmean(scores),
            cv_score_std=float(np.std(scores)),
            cv_accuracy=accuracy,
            cv_balanced_accuracy=balanced,
            cv_f1_macro=f1,
            baseline_accuracy=self._baseline,
            fold_scores=scores,
            cv_confusion=summed(fold.confusion for fold in folds),
        )

    def _fit(self, record: RunRecord) -> RunRecord:
        outcome = self._pool.call(Task("cold_fit", (record,)), self._seconds_left(record.run))
        return self._failed(record, outcome, "The timed fit") if isinstance(outcome, ChildFailed) else outcome

    def _failed(self, record: RunRecord, failure: ChildFailed, stage: str) -> RunRecord:
        message = failure.message
        if failure.status == "timeout":
            message = f"{stage} passed timeout={self._workload.timeout:g} seconds. Raise it, or scale the features."
        return replace(record, status=failure.status, message=message)
