"""Refuses a scorer that could only fail on every run."""

import warnings
from collections.abc import Mapping

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer, get_scorer_names

from svmbench.engine.backends import Backend
from svmbench.engine.confusion import LabelScores
from svmbench.errors import UserError, suggestion


def check_scorer(scoring: str, n_classes: int, backends: Mapping[str, Backend]) -> None:
    if scoring in LabelScores._fields:
        return
    if scoring not in get_scorer_names():
        raise UserError(f"scoring={scoring} is not a scikit-learn scorer.{suggestion(scoring, get_scorer_names())}")
    # A rehearsal, on a model that answers in the same ways as the solvers do.
    y = np.arange(12) % min(n_classes, 3)
    X = np.eye(3)[y]
    probabilities = any(backend.gives_probabilities for backend in backends.values())
    model = (LogisticRegression() if probabilities else RidgeClassifier()).fit(X, y)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            get_scorer(scoring)(model, X, y)
    except (AttributeError, ValueError) as error:
        cause = (
            "needs probabilities, which these solvers do not give"
            if isinstance(error, AttributeError)
            else f"cannot score {n_classes} classes"
        )
        raise UserError(f"scoring={scoring} {cause}. Try accuracy, balanced_accuracy or f1_macro.") from error
