"""The named commands. Each imports what it needs when it runs, so that the others start quickly."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from svmbench.cli.arguments import command_options, find_sweep, own_solver
from svmbench.cli.composition import compose
from svmbench.cli.convert import execution_of, settings_of
from svmbench.cli.sweeps import sweep
from svmbench.cli.words import Words, sort_words, split_names
from svmbench.errors import UserError
from svmbench.tracking.address import Address
from svmbench.wording import printable


def dispatch(arguments: Sequence[str]) -> int:
    words = sort_words(arguments)
    commands: dict[str, Callable[[Words], int]] = {f.__name__: f for f in (recommend, ui, report, reproduce, predict)}
    if not words.positional or words.positional[0] not in commands:
        return sweep(words)
    if words.flags:
        raise UserError(f"{words.positional[0]} has no flag {words.flags[0]}. Options are key=value; see --help.")
    return commands[words.positional[0]](replace(words, positional=words.positional[1:]))


def _count(key: str, text: str | None) -> float | None:
    try:
        return None if text is None else float(text.replace(",", ""))
    except ValueError:
        raise UserError(f"{key}={text} is not a number.") from None


def recommend(words: Words) -> int:
    from svmbench.recommender import PLACEHOLDER, advise, profile_of_shape

    pairs = dict(word.partition("=")[::2] for word in words.overrides)
    shape = {key: _count(key, pairs.get(key)) for key in ("n_samples", "n_features")}
    rest = replace(words, overrides=tuple(word for word in words.overrides if word.partition("=")[0] not in shape))
    settings = settings_of(compose(rest))
    has_shape = any(value is not None for value in shape.values())
    has_data = any(word.lstrip("+").startswith(("dataset", "experiment")) for word in rest.overrides)
    if words.positional or has_shape == has_data:
        raise UserError(
            "recommend takes either data (dataset=digits, or dataset.path=...) or n_samples= and n_features=."
        )
    if has_shape:
        print(advise(profile_of_shape(**shape), settings.rules, PLACEHOLDER))
        print("\nReplace the parts in <angle brackets> with your own.")
    else:
        from svmbench.data.load import load_dataset
        from svmbench.profiles import advice_for

        print(advice_for(load_dataset(settings.dataset), settings))
    return 0


def ui(words: Words) -> int:
    from svmbench.tracking.ui import serve

    options = command_options(words, "ui [port=5000] [tracking.uri=URI]", range(1), "port")
    port = options.get("port", "5000")
    if not port.isdecimal() or int(port) > 65535:
        raise UserError(f"port={port} is not a port number.")
    serve(Address.of(options.get("tracking.uri")), int(port))
    return 0


def report(words: Words) -> int:
    from svmbench.engine import host_lock
    from svmbench.report.write import write_comparison, write_report
    from svmbench.sweep.claim import OUTPUTS

    options = command_options(words, "report SWEEP [SWEEP ...] [output_dir=DIR]", range(1, sys.maxsize), "output_dir")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [find_sweep(name, options, Path(scratch, str(i))) for i, name in enumerate(words.positional)]
        sweeps = [folder.saved() for folder in folders]
    if len(sweeps) > 1:
        ids = " ".join(saved.manifest.sweep_id for saved in sweeps)
        destination = OUTPUTS / "reports" / f"comparison-{hashlib.sha256(ids.encode()).hexdigest()[:8]}"
    else:  # a copy from the store has gone with the scratch folder
        destination = folders[0].path if folders[0].has_sweep else OUTPUTS / "reports" / words.positional[0]
    if "output_dir" in options:
        destination = Path(os.path.expanduser(options["output_dir"]))
        if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
            raise UserError(
                f"{destination} already exists, and a report never overwrites other files. Choose another output_dir."
            )
    with host_lock.working():
        if len(sweeps) == 1:
            write_report(sweeps[0], destination)
        else:
            write_comparison(sweeps, destination)
    print(f"Report: {destination / 'report.html'}")
    return 0


def reproduce(words: Words) -> int:
    from svmbench.sweep import reproduce as reproduction

    moved_keys = ("dataset.path", "dataset.test_path")
    keys = (*moved_keys, "output_dir", "n_jobs", "timeout", "cluster", "tracking.experiment")
    options = command_options(words, "reproduce SWEEP [dataset.path=FILE]", range(1, 2), *keys)
    config = compose(words)
    moved = {key.partition(".")[2]: getattr(settings_of(config).dataset, key.partition(".")[2]) for key in moved_keys}
    with tempfile.TemporaryDirectory() as scratch:
        folder = find_sweep(words.positional[0], options, Path(scratch))
        stored = folder.config()
        config |= {key: getattr(stored, key) for key in ("n_jobs", "timeout") if key not in options}
        places = ("output_dir", "cluster", "resume", "tracking.uri", *options)
        typed = [word for word in folder.manifest().overrides if word.partition("=")[0] not in places]
        execution = execution_of(config, stored.name, [*typed, *words.overrides])
        return 0 if reproduction.reproduce(folder, execution, moved, lambda name: own_solver(words, name)) else 1


def predict(words: Words) -> int:
    from svmbench.data.new_rows import read_new_rows
    from svmbench.data.spreadsheet import write_csv
    from svmbench.model.saved import Model
    from svmbench.sweep.reproduce import targets

    options = command_options(
        words, "predict SWEEP FILE [scores=true] [keep=[id]]", range(2, 3), "scores", "keep", "encoding"
    )
    if options.get("scores", "false").lower() not in ("true", "false"):
        raise UserError("scores must be true or false.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = find_sweep(words.positional[0], options, Path(scratch))
        solvers = folder.config().settings.solvers
        if not (folder.model / "data" / "model.json").exists():
            raise UserError(f"{words.positional[0]} has no model: no run succeeded, or it needs resume=true to finish.")

        def is_trusted(type_name: str) -> bool:
            named = [t for spec in solvers for t in targets(own_solver(words, spec.name).config).values()]
            return type_name.partition(".")[0] in {target.partition(".")[0] for target in named}

        model = Model.load(folder.model / "data", is_trusted)
    X, columns, notes = read_new_rows(
        words.positional[1], model.schema, options.get("encoding"), split_names(options.get("keep", ""))
    )
    for note in notes:
        print(printable(note), file=sys.stderr)
    header, cells = [*columns, "prediction"], [*columns.values(), model.predict(X).tolist()]
    if options.get("scores", "").lower() == "true":
        scores = model.scores(X).reshape(X.shape[0], -1)
        header += [f"score_{label}" for label in model.labels[-scores.shape[1] :]]
        cells += scores.T.tolist()
    write_csv(sys.stdout, header, zip(*cells, strict=True))
    return 0
