"""scikit-learn's scorers, told which class is the positive one."""

from typing import Any

from sklearn import metrics

ABOUT_ONE_CLASS = ("f1", "precision", "recall", "jaccard", "average_precision")


def scorer_for(scoring: str, positive: int) -> Any:
    if scoring not in ABOUT_ONE_CLASS or positive == 1:
        return metrics.get_scorer(scoring)
    answers = ("decision_function", "predict_proba") if scoring == "average_precision" else "predict"
    return metrics.make_scorer(getattr(metrics, f"{scoring}_score"), response_method=answers, pos_label=positive)
