"""What a worker does with a run: cross-validate it on a fold, and fit it cold."""

import socket
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from svmbench.data.prepare import Preparer
from svmbench.engine.backends import Backend
from svmbench.engine.chains import Chain, Fold, memory_budget
from svmbench.engine.confusion import LabelScores, confusion_of, label_scores
from svmbench.engine.grading import graded_fields
from svmbench.engine.scoring import scorer_for
from svmbench.engine.stopwatch import CompilerWatch, timed
from svmbench.engine.workload import FoldResult, Workload
from svmbench.estimator.inputs import gamma_for
from svmbench.estimator.svc import SVC
from svmbench.estimator.training import THREADED_FROM
from svmbench.model.features import AddedFeatures, fit_features
from svmbench.records import Confusion, Run, RunRecord
from svmbench.solvers.kernels import Array, Matrix
from svmbench.solvers.threads import thread_map

ONE_FOLD_AT_A_TIME_FROM = 200_000  # rows; one such fit keeps the threads busy, and two would fill the memory


@dataclass(frozen=True, eq=False)
class Part:
    """Rows to fit and rows held out, both prepared from the first alone."""

    preparer: Preparer
    fold: Fold
    X_held: Matrix
    y_held: Array

    @property
    def size(self) -> int:
        return sum(X.data.nbytes * 2 if sparse.issparse(X) else X.nbytes for X in (self.fold.X, self.X_held))


class Bench:
    def __init__(self, workload: Workload, n_workers: int) -> None:
        self.workload, self.settings, self.threads = workload, workload.settings, n_workers
        self.backends = {spec.name: Backend(spec) for spec in self.settings.solvers}
        self._budget = memory_budget() / n_workers
        self._parts: dict[int | str, Part] = {}
        self._preparing = threading.Lock()
        self._scratch: dict[int, Array] = {}
        self._gammas: dict[float | str, float] = {}
        self._watch, self._libraries = CompilerWatch(), ThreadpoolController()
        self._libraries.limit(limits=1)  # cross-validation runs one process or thread to a core

    def part(self, which: int | str) -> Part:
        """A fold by its number, the `train` split with the test split, or `all` rows of the main file."""
        with self._preparing:
            return self._part(which)

    def _part(self, which: int | str) -> Part:
        if which not in self._parts:
            if sum(part.size for part in self._parts.values()) > self._budget / 4:
                self._parts.clear()
            dataset, splits = self.workload.dataset, self.workload.splits
            if isinstance(which, int):
                fit, held = splits.folds[which]
            elif which == "train":
                fit, held = splits.train, splits.test
            else:
                fit, held = np.arange(len(dataset.y) - dataset.n_fixed_test), splits.test[:0]
            raw = dataset.X[fit]
            preparer = Preparer.fit(dataset.schema, raw, self.settings.scale)
            fold = Fold(preparer.transform(raw), dataset.y[fit], self._budget / 2 / len(splits.folds), self._scratch)
            self._parts[which] = Part(preparer, fold, preparer.transform(dataset.X[held]), dataset.y[held])
        return self._parts[which]

    def cross_validate_each(self, *jobs: tuple[Sequence[Run], int]) -> list[list[FoldResult]]:
        n_rows = len(self.workload.splits.train)
        if len(jobs) > 1 and n_rows >= ONE_FOLD_AT_A_TIME_FROM:
            return [self.cross_validate(*job, threads=self.threads) for job in jobs]
        return thread_map(lambda job: self.cross_validate(*job), jobs, self.threads if n_rows >= THREADED_FROM else 1)

    def cross_validate(self, runs: Sequence[Run], fold_number: int, threads: int = 1) -> list[FoldResult]:
        began = self._watch.clock()
        backend, part = self.backends[runs[0].solver], self.part(fold_number)
        fold, X_held = part.fold, part.X_held
        if runs[0].features != "none":
            features = fit_features(runs[0], fold.X, self.settings.seed)
            fold, X_held = (
                Fold(features.transform(fold.X, threads), fold.y, 0, self._scratch),
                features.transform(X_held, threads),
            )
        fits: list[tuple[Any, str | None, str | None]] = []
        if backend.shares_work:
            template = backend.estimator(runs[0], self.settings, 1)
            chain = Chain(template, [run.C or template.C for run in runs], fold, self._budget / 4, threads)
            fits = [(chain.stand_in(i), t.problem, t.chosen) for i, t in enumerate(chain.trained)]
        else:
            for run in runs:
                if np.inf == run.C and (svc := self.posed_as(run)):  # or LIBSVM would run until its timeout
                    svc.pose(fold.X, fold.y).require_separable()
                with _convergence_problems() as problems:
                    estimator = backend.estimator(run, self.settings, 1)
                    estimator.fit(fold.X, fold.y)
                fits.append((estimator, next(iter(problems), None), None))
        scores = [self._score(estimator, estimator.predict(X_held), X_held, part.y_held) for estimator, *_ in fits]
        seconds, gamma = (self._watch.clock() - began) / len(runs), self._gamma_value(runs[0])
        return [
            FoldResult(score, confusion, problem, seconds, chosen, gamma)
            for (score, confusion), (_, problem, chosen) in zip(scores, fits, strict=True)
        ]

    def _gamma_value(self, run: Run) -> float | None:
        if not isinstance(run.gamma, str):
            return run.gamma
        if run.gamma not in self._gammas:
            self._gammas[run.gamma] = gamma_for(run.gamma, self.part("train").fold.X)
        return self._gammas[run.gamma]

    def _score(self, estimator: Any, predicted: Array, X: Matrix, y: Array) -> tuple[float, Confusion]:
        confusion, scoring = confusion_of(y, predicted), self.settings.scoring
        if scoring in LabelScores._fields:
            return getattr(label_scores(confusion), scoring), confusion
        return float(scorer_for(scoring, self.workload.dataset.positive)(estimator, X, y)), confusion

    def fitter(self, run: Run, part: Part) -> Callable[[], tuple[AddedFeatures, Matrix, Any]]:
        """A call that fits the run from nothing: its added features, if any, and a new estimator."""
        estimator = self.backends[run.solver].estimator(run, self.settings, self.threads)

        def fit() -> tuple[AddedFeatures, Matrix, Any]:
            features = fit_features(run, part.fold.X, self.settings.seed)
            X = features.transform(part.fold.X, self.threads)
            estimator.fit(X, part.fold.y)
            return features, X, estimator

        return fit

    def all_threads(self) -> Any:
        return self._libraries.limit(limits=self.threads)

    def cold_fit(self, record: RunRecord) -> RunRecord:
        part = self.part("train")
        y, tested = part.fold.y, len(part.y_held) > 0
        with self.all_threads():
            with _convergence_problems() as problems:
                fit = timed(partial(self.fitter, record.run, part), self._watch)
            features, X, estimator = fit.result
            rows = part.X_held if tested else part.fold.X
            prediction = timed(lambda: lambda: estimator.predict(features.transform(rows, self.threads)), self._watch)
            fields = graded_fields(estimator, X, y, self.posed_as(record.run), self.threads)
            fields["train_accuracy"] = float(np.mean((estimator.predict(X) if tested else prediction.result) == y))
            if tested:
                score, confusion = self._score(estimator, prediction.result, features.transform(rows), part.y_held)
                fields.update({f"test_{name}": value for name, value in label_scores(confusion)._asdict().items()})
                fields.update(test_score=score, test_confusion=confusion)
        if problems:
            fields.update(status="not_converged", message=problems[0])
        return replace(
            record,
            host=socket.gethostname(),
            solver_used=getattr(estimator, "solver_", None),
            fit_seconds=fit.median,
            fit_seconds_min=min(fit.seconds),
            fit_seconds_max=max(fit.seconds),
            fit_repeats=len(fit.seconds),
            fit_cpu_seconds=fit.cpu_seconds,
            predict_seconds=prediction.median,
            threads=self.threads,
            **fields,
        )

    def posed_as(self, run: Run) -> SVC | None:
        """The run's problem, stated apart from whatever its solver made of it."""
        if run.C is None or run.kernel is None:
            return None
        svc = SVC(C=run.C, kernel="linear", tol=self.settings.tol, class_weight=self.settings.class_weight)
        if run.features == "none":
            svc.set_params(**run.kernel_parameters)
        return svc


@contextmanager
def _convergence_problems() -> Iterator[list[str]]:
    """The ConvergenceWarnings of the block, once it has ended."""
    problems: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield problems
    problems += [" ".join(str(w.message).split()) for w in caught if issubclass(w.category, ConvergenceWarning)]
