"""Every interface and format on a small input and on one ten times its size, beside its peer or floor."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from scipy.io import arff
from sklearn import model_selection, svm
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
from sklearn.preprocessing import StandardScaler
from timing import best_times, run_study

import svmbench
from svmbench.data.load import load_dataset
from svmbench.data.prepare import Preparer
from svmbench.report.write import write_report
from svmbench.settings import DatasetSpec
from svmbench.sweep.folder import Folder

SHAPES = {
    "usual": (1000, 20, 3),
    "10 × rows": (10_000, 20, 3),
    "10 × columns": (1000, 200, 3),
    "10 × classes": (1000, 20, 30),
}


def synthetic(n_rows, n_columns, n_classes):
    return make_classification(n_rows, n_columns, n_informative=12, n_classes=n_classes, random_state=7)


def table(n_rows, n_columns=20, n_classes=3):
    X, y = synthetic(n_rows, n_columns, n_classes)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y)


def compared(case, ours, peer, **timing):
    seconds, _ = best_times({"ours": ours, "peer": peer}, **timing)
    return {"case": case, **seconds, "ratio": seconds["peer"] / seconds["ours"]}


def python_calls(_):
    """Seconds on synthetic data (usually 1,000 × 20, with 3 classes), beside scikit-learn. The search has
    nine settings, and the peer's has n_jobs=2. The floor of `recommend` is StandardScaler's fit."""
    grid = {"C": [0.1, 1, 10], "gamma": [0.001, 0.004, 0.016]}
    for case, shape in SHAPES.items():
        X, y = synthetic(*shape)
        ours, theirs = svmbench.SVC(), svm.SVC()
        searches = svmbench.GridSearchCV(ours, grid), model_selection.GridSearchCV(theirs, grid, n_jobs=2)
        yield compared(f"fit, {case}", partial(ours.fit, X, y), partial(theirs.fit, X, y), seconds=1)
        yield compared(f"predict, {case}", partial(ours.predict, X), partial(theirs.predict, X), seconds=1)
        yield compared(f"search, {case}", *(partial(search.fit, X, y) for search in searches), most=2)
        yield compared(f"recommend, {case}", partial(svmbench.recommend, X, y), partial(StandardScaler().fit, X))


def write_arff(frame, path):
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    path.write_text(
        f"@relation r\n{header}@attribute label {{0,1,2}}\n@data\n{frame.to_csv(header=False, index=False)}"
    )


def write_mixed(frame, path):
    words = {
        name: np.array(["low", "middle", "high"])[np.digitize(frame[name], [-1, 1])] for name in frame.columns[:10]
    }
    frame.assign(**words).to_csv(path, index=False)


def formats(_):
    """Seconds to read and prepare a file, beside the library's plain reader and StandardScaler. In the mixed
    file ten columns are categories, which the peer encodes with get_dummies."""
    kinds = {
        "csv": (lambda f, p: f.to_csv(p, index=False), pd.read_csv),
        "csv.gz": (lambda f, p: f.to_csv(p, index=False), pd.read_csv),
        "mixed.csv": (write_mixed, lambda p: pd.get_dummies(pd.read_csv(p), dtype=float)),
        "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
        "xlsx": (lambda f, p: f.to_excel(p, index=False), partial(pd.read_excel, engine="openpyxl")),
        "arff": (write_arff, lambda p: pd.DataFrame(arff.loadarff(p)[0])),
        "libsvm": (
            lambda f, p: dump_svmlight_file(f.iloc[:, :-1], f.label, str(p)),
            lambda p: load_svmlight_file(p)[0].toarray(),
        ),
    }

    def ours(path):
        dataset = load_dataset(DatasetSpec("file", str(path), target=None if path.suffix == ".libsvm" else "label"))
        Preparer.fit(dataset.schema, dataset.X, "standard").transform(dataset.X)

    def plain(read, path):
        StandardScaler().fit_transform(read(path))

    cases = [(kind, n_rows, 20) for kind in kinds for n_rows in (2000, 20_000)]
    cases += [("csv", 10**6, 50), ("mixed.csv", 10**6, 50)]
    with tempfile.TemporaryDirectory() as place:
        for kind, n_rows, n_columns in cases:
            path, (write, read) = Path(place, f"data.{kind}"), kinds[kind]
            write(table(n_rows, n_columns), path)
            calls = partial(ours, path), partial(plain, read, path)
            yield compared(f"{kind}, {n_rows:,} × {n_columns}", *calls, seconds=1 + n_rows / 2e5, most=3)


def watched(place, *arguments):
    """Seconds, and the peak of all its processes' memory together."""
    began, peak = time.perf_counter(), 0
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    process = psutil.Popen(
        [sys.executable, *arguments], cwd=place, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            process.wait(0.1)
    return {"seconds": time.perf_counter() - began, "peak MB": peak / 2**20, "exit": process.returncode}


def commands(_):
    """Each command in a new process, with the imports that it cannot avoid as floors. Sweeps have the default
    grid of 30 runs; the sparse one has a linear kernel and one C."""
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)

        def command(case, *words):
            return {"case": case, **watched(place, "-m", "svmbench", *words)}

        for modules in ("numpy, hydra", "sklearn.svm, pandas", "sklearn.svm, pandas, mlflow, matplotlib.figure"):
            yield {"case": f"floor: import {modules}", **watched(place, "-c", f"import {modules}")}
        yield command("--help", "--help")
        yield command("a mistyped key", "kernal=rbf")
        yield command("recommend from a shape", "recommend", "n_samples=1000", "n_features=20")
        for number, (case, shape) in enumerate(SHAPES.items()):
            table(*shape).to_csv(place / "data.csv", index=False)
            data, folder = ("dataset.path=data.csv", "dataset.target=label"), f"sweep{number}"
            yield command(f"sweep, {case}", *data, f"output_dir={folder}")
            yield command(f"recommend, {case}", "recommend", *data)
            yield command(f"predict, {case}", "predict", folder, "data.csv")
            yield command(f"report, {case}", "report", folder)
            if not number:
                yield command(f"reproduce, {case}", "reproduce", folder)

        random = np.random.default_rng(0)
        X = sparse.random_array((20_000, 10**6), density=1e-4, rng=random, format="csr")
        dump_svmlight_file(X, X @ random.normal(size=10**6) > 0, str(place / "wide"))
        yield command("sweep, sparse 20,000 × 1,000,000", "dataset.path=wide", "kernel=linear", "C=1")

        saved = Folder(place / "sweep0").saved()
        for n_runs in (100, 2000):
            copies = [(index, saved.records[index % 30]) for index in range(n_runs)]
            records = [replace(r, run=replace(r.run, index=i, C=r.run.C * 1.03 ** (i // 30))) for i, r in copies]
            write = partial(write_report, replace(saved, records=records), place / "report")
            yield {"case": f"drawing a report of {n_runs:,} runs", "seconds": best_times({"": write})[0][""]}


if __name__ == "__main__":
    run_study(__doc__, [python_calls, formats, commands])
