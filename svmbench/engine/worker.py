"""The functions that a worker process answers to."""

import sys
from typing import Any

from svmbench.engine import conclusion
from svmbench.engine.bench import Bench
from svmbench.engine.process import ChildFailed
from svmbench.engine.workload import Workload
from svmbench.solvers.problem import Unsupported

_TASKS = {
    "cross_validate": Bench.cross_validate_each,
    "cold_fit": Bench.cold_fit,
    "save_model": conclusion.save_model,
    "draw_plane": conclusion.draw_plane,
    "score_interval": conclusion.score_interval,
}
_bench: Bench


def load(workload: Workload, n_workers: int) -> None:
    global _bench
    sys.path.extend(path for path in workload.import_paths if path not in sys.path)
    _bench = Bench(workload, n_workers)


def perform(task: str, arguments: tuple[Any, ...]) -> Any:
    function: Any = _TASKS[task]
    try:
        return function(_bench, *arguments)
    except Unsupported as error:
        raise ChildFailed(str(error), "unsupported") from None
