"""Plain threads for work that releases the GIL, with BLAS kept from competing with them."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded before the libraries are listed)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 256  # the pool starts them only on demand
_this_thread = threading.local()


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="svmbench")


@cache
def _blas_libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # threadpoolctl gives OpenBLAS to the first thread that sets it, and ignores the others until that lets go.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


class _BlasLimit:
    """The limit is the whole process's, so the first to enter sets it and the last to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._before = [library.num_threads for library in _blas_libraries()]
                for library in _blas_libraries():
                    _set_threads(library, threads)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    for library, count in zip(_blas_libraries(), self._before, strict=True):
                        _set_threads(library, count)


blas_threads = _BlasLimit()


def usable_blas_threads() -> int:
    """What the environment, threadpoolctl or an enclosing `thread_map` allows BLAS."""
    # The largest, since some packages bring a BLAS that is built without threads.
    return max((library.num_threads for library in _blas_libraries()), default=_MOST_THREADS)


def stop_if_abandoned() -> None:
    """Long loops call this, so that Ctrl-C or an error in one thread ends the others."""
    if any(getattr(_this_thread, "abandoned", ())):
        raise CancelledError


def thread_map(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`work` on each item, by this thread and `threads - 1` others."""
    if threads <= 1 or len(items) <= 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))
    errors: list[BaseException] = []
    watched = (*getattr(_this_thread, "abandoned", ()), errors)

    def take_turns() -> None:
        before, _this_thread.abandoned = getattr(_this_thread, "abandoned", ()), watched
        try:
            for position in waiting:
                stop_if_abandoned()
                results[position] = work(items[position])
        except BaseException as error:
            errors.append(error)
        finally:
            _this_thread.abandoned = before

    with blas_threads(1):
        helpers = [_pool(os.getpid()).submit(take_turns) for _ in range(min(threads, len(items)) - 1)]
        try:
            take_turns()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        except BaseException as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return results


def spans(length: int, size: int) -> list[slice]:
    """0..length in consecutive pieces of `size`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
