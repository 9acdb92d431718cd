"""From a solver's config to an estimator. Both kinds of plug-in become a scikit-learn classifier here."""

import copy
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Any

from sklearn.base import clone

from svmbench.errors import UserError, missing_module
from svmbench.estimator.svc import SVC
from svmbench.records import Run
from svmbench.settings import Settings, SolverSpec
from svmbench.solvers.problem import Unsupported


def instantiate(config: Any) -> Any:
    """Call `_target_` with the other keys, nested ones first, as Hydra would, but interpolating nothing."""
    if isinstance(config, list):
        return [instantiate(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    arguments = {key: instantiate(value) for key, value in config.items() if key != "_target_"}
    if "_target_" not in config:
        return arguments
    arguments.pop("_convert_", None)  # these are plain containers already
    deferred = arguments.pop("_partial_", False)
    module, _, name = config["_target_"].rpartition(".")
    call = partial(getattr(import_module(module), name), *arguments.pop("_args_", ()), **arguments)
    return call if deferred else call()


class Backend:
    def __init__(self, spec: SolverSpec) -> None:
        self.spec = spec
        try:
            made = instantiate(spec.config)
        except Exception as error:
            cause = (
                missing_module(error) if isinstance(error, ModuleNotFoundError) else f"{type(error).__name__}: {error}"
            )
            raise UserError(f"solver={spec.name} ({spec.config['_target_']}) cannot be loaded. {cause}") from error
        if hasattr(made, "solve"):
            made = SVC(solver=made)
        elif not all(hasattr(made, method) for method in ("fit", "predict", "get_params")):
            raise UserError(
                f"solver={spec.name} is neither a dual solver, with solve(problem), nor a scikit-learn "
                "classifier, with fit, predict and get_params. See docs/solvers.md."
            )
        self._template = made
        self.parameters = frozenset(made.get_params(deep=False))
        self.gives_probabilities = hasattr(made, "predict_proba")
        self.shares_work = type(made) is SVC and hasattr(made.dual_solver(), "solve_path")
        self.threaded = self.shares_work and getattr(made.dual_solver(), "thread_safe", False)

    def estimator(self, run: Run, settings: Settings, threads: int) -> Any:
        """A new one, with each of the sweep's values that it has a parameter for."""
        if settings.class_weight and "class_weight" not in self.parameters:
            raise Unsupported(f"{self.spec.name} has no class_weight parameter.")
        values: dict[str, Any] = {"C": run.C, "kernel": "linear"}
        if run.features == "none":
            values.update(run.kernel_parameters)
        values.update(tol=settings.tol, cache_size=settings.cache_size, class_weight=settings.class_weight)
        values["max_iter"] = settings.max_iter if settings.max_iter >= 0 else None
        own_choice = self.spec.config.keys() & {"n_jobs", "random_state"}
        values.update(n_jobs=threads, random_state=settings.seed)
        given = {
            name: values[name] for name in values.keys() & self.parameters - own_choice if values[name] is not None
        }
        if type(self._template) is SVC:  # `clone` would cost more than a small fit
            return SVC(**{**vars(self._template), **given, "solver": copy.deepcopy(self._template.solver)})
        return clone(self._template).set_params(**given)
