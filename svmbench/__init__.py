"""Choose, tune and compare support vector machines."""

from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.1.0"
__all__ = ["SVC", "GridSearchCV", "recommend"]

# In a checkout, `solvers/` and `conf/` lie beside this package instead of inside it.
if not (Path(__file__).parent / "solvers").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

_HOMES = {"SVC": "estimator.svc", "GridSearchCV": "search", "recommend": "recommender"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for Numba."""
    if name not in _HOMES:
        raise AttributeError(f"module 'svmbench' has no attribute {name!r}")
    return getattr(import_module(f"svmbench.{_HOMES[name]}"), name)
