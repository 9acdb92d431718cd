"""Timing and tables, shared by the studies."""

import argparse
import gc
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from svmbench import SVC
from svmbench.sweep.provenance import hardware, versions

RESULTS = Path(__file__).parent / "results"


def best_times(calls, seconds=2.0, most=7):
    """Each call's least time and last result. The calls take turns, so that a slow spell hits them all.

    A call is repeated while its total is under `seconds`.
    """
    times, results = {name: [] for name in calls}, {}
    for _ in range(most):
        for name, call in calls.items():
            if sum(times[name]) < seconds:
                gc.collect()
                time.sleep(0.02)  # the last library's threads may still be spinning
                began = time.perf_counter()
                results[name] = call()
                times[name].append(time.perf_counter() - began)
    return {name: min(found) for name, found in times.items()}, results


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def markdown(rows):
    def cell(value):
        return (f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}") if isinstance(value, float) else str(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([cell(row.get(name, "")) for name in names] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def compile_solvers():
    """Off the clock: both precisions, and the batches of small problems."""
    X = np.random.default_rng(0).normal(size=(600, 600))
    y = X[:, 0] > 0
    for model, rows in ((SVC(), 50), (SVC(), 600), (SVC(kernel="precomputed"), 600), (SVC(solver="qp"), 50)):
        data = X @ X.T if model.kernel == "precomputed" else X[:rows]
        model.fit(data, y[:rows]).predict(data)


def run_study(description, parts):
    """Each part takes the data folder and yields rows. Its table goes to results/<part>.md."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(by_name)}; all by default")
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    arguments.results.mkdir(exist_ok=True)
    compile_solvers()
    for name in arguments.parts or by_name:
        rows = []
        for row in by_name[name](arguments.data.resolve()):
            rows.append(row)
            print(name, markdown([row]).rpartition("\n")[2], flush=True)
        blas = {library.get("architecture") for library in threadpool_info()} - {None}
        facts = [*hardware().items(), ("BLAS kernel", "/".join(sorted(blas))), *versions().items()]
        about = " ".join(by_name[name].__doc__.split())
        machine = ", ".join(f"{key} {value}" for key, value in facts)
        (arguments.results / f"{name}.md").write_text(
            f"# {name}\n\n{about}\n\n{markdown(rows)}\n\nMeasured with: {machine}.\n"
        )
