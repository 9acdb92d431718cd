"""scikit-learn's GridSearchCV, on the sweep engine."""

import threading
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config, model_selection
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable

from svmbench.engine.chains import Chain, Fold, memory_budget
from svmbench.estimator.inputs import check_parameters, thread_count
from svmbench.estimator.svc import SVC
from svmbench.solvers.threads import thread_map


class GridSearchCV(model_selection.GridSearchCV):
    """The arguments and results of `sklearn.model_selection.GridSearchCV`.

    Work is shared when the estimator is `svmbench.SVC`, or a Pipeline that ends in one. `n_jobs` then
    counts threads, None takes every core, and a fit's time is its share of its chain's. Any other search,
    and one with fit parameters, is run by scikit-learn.
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        self._validate_params()
        candidates = list(model_selection.ParameterGrid(self.param_grid))
        plain = y is not None and set(params) <= {"groups"} and not get_config()["enable_metadata_routing"]
        links = _links(self.estimator, candidates) if plain else None
        if not links:
            return super().fit(X, y, **params)

        scorer, refit_metric = self._get_scorers()
        X, y, groups = indexable(X, y, params.get("groups"))
        splits = list(model_selection.check_cv(self.cv, y, classifier=True).split(X, y, groups))
        if not splits:
            raise ValueError("No fits were performed: the cross-validation gave no splits.")
        if self.verbose:
            print(f"Fitting {len(splits)} folds for each of {len(candidates)} candidates, sharing work")
        outcomes = _Evaluation(self, scorer, X, y, splits, links).run()

        self.n_splits_ = len(splits)
        self.cv_results_ = self._format_results(candidates, len(splits), outcomes)
        self.multimetric_ = isinstance(outcomes[0]["test_scores"], dict)
        self.scorer_ = getattr(scorer, "_scorers", scorer)
        if self.multimetric_:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
            refit_metric = self.refit
        if self.refit or not self.multimetric_:
            self.best_index_ = self._select_best_index(self.refit, refit_metric, self.cv_results_)
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{refit_metric}"][self.best_index_]
        if self.refit:
            started = time.perf_counter()
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            self.best_estimator_ = best.fit(X, y)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_
        return self


@dataclass(frozen=True, eq=False)
class _Link:
    """A candidate, split where the sharing splits it."""

    position: int
    before: dict[str, Any]  # the parameters of the steps before the SVC
    svc: SVC


def _key(parameters: dict[str, Any]) -> tuple[Any, ...]:
    """Equal for parameters that are surely the same."""
    plain = (str, int, float, np.number, type(None))
    return tuple((k, (type(v), v) if isinstance(v, plain) else id(v)) for k, v in sorted(parameters.items()))


def _links(estimator: Any, candidates: list[dict[str, Any]]) -> list[list[_Link]] | None:
    """The candidates as chains, or None if one of them cannot share."""
    piped = type(estimator) is Pipeline
    name, last = estimator.steps[-1] if piped else ("", estimator)
    prefix = f"{name}__" if piped else ""
    chains = defaultdict(list)
    for position, candidate in enumerate(candidates):
        final = candidate.get(name, last)
        own = {key.removeprefix(prefix): value for key, value in candidate.items() if key.startswith(prefix)}
        before = {key: value for key, value in candidate.items() if key != name and not key.startswith(prefix)}
        if type(final) is not SVC or "steps" in before or not set(own) <= set(vars(final)):
            return None
        svc = SVC(**{**final.get_params(deep=False), **own})
        if callable(svc.kernel) or svc.kernel == "precomputed":
            return None
        shared = {key: value for key, value in vars(svc).items() if key != "C"}
        if svc.kernel == "linear":
            del shared["gamma"]
        chains[_key(before), _key(shared)].append(_Link(position, before, svc))
    return list(chains.values())


class _Evaluation:
    """Every chain on every split. A split's prepared data lives only until its last chain ends."""

    def __init__(
        self, search: GridSearchCV, scorer: Any, X: Any, y: Any, splits: list[Any], chains: list[list[_Link]]
    ) -> None:
        self._search, self._scorer, self._X, self._y, self._splits = search, scorer, X, y, splits
        preparations = {_key(chain[0].before): None for chain in chains}
        order = {key: number for number, key in enumerate(preparations)}
        # Backwards, since grids mostly end with their slowest gamma, and that should not run last and alone.
        tasks = [(order[_key(chain[0].before)], split, chain) for split in range(len(splits)) for chain in chains[::-1]]
        self._tasks = sorted(tasks, key=lambda task: task[:2])
        self._users = Counter(task[:2] for task in tasks)
        self._prepared: dict[tuple[int, int], tuple[Any, Fold, Any, Any]] = {}
        self._scratch: dict[int, Any] = {}
        self._lock = threading.Lock()
        safe = all(
            getattr(chain[0].svc.solver, "thread_safe", chain[0].svc.solver in ("auto", "smo", "qp"))
            for chain in chains
        )
        self._threads = thread_count(search.n_jobs) if safe else 1
        scorers = getattr(scorer, "_scorers", {"": scorer}).values()
        self._accuracy = search.scoring is None or search.scoring == "accuracy"
        self._standard = self._accuracy or all(type(one) is type(get_scorer("accuracy")) for one in scorers)
        self._outcomes: list[Any] = [None] * (sum(map(len, chains)) * len(splits))

    def run(self) -> list[dict[str, Any]]:
        thread_map(self._evaluate, self._tasks, self._threads)
        outcomes = self._outcomes
        for problem in dict.fromkeys(outcome["problem"] for outcome in outcomes):
            if problem:
                warnings.warn(problem, ConvergenceWarning, stacklevel=3)
        if errors := Counter(outcome["error"] for outcome in outcomes if outcome["error"]):
            details = "\n".join(f"{count} fits: {error}" for error, count in errors.items())
            if errors.total() == len(outcomes):
                raise ValueError(f"All the {len(outcomes)} fits failed.\n{details}")
            warnings.warn(
                f"{errors.total()} fits failed of {len(outcomes)}.\n{details}", FitFailedWarning, stacklevel=3
            )
            like = next(outcome["test_scores"] for outcome in outcomes if not outcome["error"])
            value = self._search.error_score
            scores = dict.fromkeys(like, value) if isinstance(like, dict) else value
            for outcome in outcomes:
                if outcome["error"]:
                    outcome.update(test_scores=scores, train_scores=scores)
        return outcomes

    def _evaluate(self, task: tuple[int, int, list[_Link]]) -> None:
        preparation, split, links = task
        for link, outcome in zip(links, self._outcomes_of(links, (preparation, split)), strict=True):
            self._outcomes[link.position * len(self._splits) + split] = outcome
        with self._lock:
            self._users[preparation, split] -= 1
            if not self._users[preparation, split]:
                self._prepared.pop((preparation, split), None)

    def _outcomes_of(self, links: Sequence[_Link], place: tuple[int, int]) -> list[dict[str, Any]]:
        started = time.perf_counter()
        blank = {"score_time": 0.0, "test_scores": None, "train_scores": None, "problem": None, "error": None}
        try:
            steps, fold, X_test, y_test = self._prepare(links[0].before, place)
            for link in links:
                check_parameters(link.svc)
            threads = max(self._threads // len(self._tasks), 1)
            chain = Chain(
                links[0].svc, [link.svc.C for link in links], fold, memory_budget() / 2 / self._threads, threads
            )
            fit_time = (time.perf_counter() - started) / len(links)
            outcomes = []
            train, test = self._splits[place[1]]
            for position, trained in enumerate(chain.trained):
                scoring = time.perf_counter()
                outcome = {**blank, "fit_time": fit_time, "problem": trained.problem}
                outcome["test_scores"] = self._score(chain, position, steps, X_test, y_test, test)
                outcome["score_time"] = time.perf_counter() - scoring
                if self._search.return_train_score:
                    outcome["train_scores"] = self._score(chain, position, steps, fold.X, fold.y, train)
                outcomes.append(outcome)
        except Exception as error:
            if self._search.error_score == "raise":
                raise
            if len(links) > 1:  # one bad C must not take the others with it
                return [self._outcomes_of([link], place)[0] for link in links]
            return [{**blank, "fit_time": time.perf_counter() - started, "error": repr(error)}]
        return outcomes

    def _prepare(self, before: dict[str, Any], place: tuple[int, int]) -> tuple[Any, Fold, Any, Any]:
        with self._lock:
            if place not in self._prepared:
                (X, y), (X_test, y_test) = (
                    (_safe_indexing(self._X, rows), _safe_indexing(self._y, rows)) for rows in self._splits[place[1]]
                )
                steps, estimator = None, self._search.estimator
                if type(estimator) is Pipeline and len(estimator) > 1:
                    steps = clone(estimator[:-1]).set_params(**clone(before, safe=False))
                    X, X_test = steps.fit_transform(X, y), steps.transform(X_test)
                # Two splits are alive at a time. A single chain has nobody to share with.
                spare = memory_budget() / 4 if self._users[place] > 1 else 0
                self._prepared[place] = steps, Fold(X, y, spare, self._scratch), X_test, y_test
            return self._prepared[place]

    def _score(self, chain: Chain, position: int, steps: Any, X: Any, y: Any, rows: Any) -> Any:
        if self._accuracy:  # scikit-learn's checks would take longer than the predictions
            return float(np.mean(chain.answers("predict", X)[position] == np.ravel(y)))
        if self._standard:
            return self._scorer(chain.stand_in(position), X, y)
        estimator: Any = chain.fitted(position)
        if type(self._search.estimator) is Pipeline:
            estimator = Pipeline([*(steps.steps if steps else []), (self._search.estimator.steps[-1][0], estimator)])
        return self._scorer(estimator, _safe_indexing(self._X, rows), y)
