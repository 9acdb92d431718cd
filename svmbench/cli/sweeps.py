"""The main command: one sweep, or under -m one for each of Hydra's jobs."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from svmbench.cli.composition import compose, plain, run_under_hydra, trial_jobs, user_folders
from svmbench.cli.convert import execution_of, settings_of
from svmbench.cli.words import COMMANDS, Words
from svmbench.errors import NoRunSucceeded, UserError, suggestion
from svmbench.records import ranked
from svmbench.sweep.launch import run_sweep


def sweep(words: Words) -> int:
    if words.positional:
        word = words.positional[0]
        hint = suggestion(word, COMMANDS) or (
            f" For a data file, write dataset.path={word}." if Path(word).is_file() else ""
        )
        raise UserError(f"'{word}' is neither a command nor key=value.{hint} See --help.")
    if words.multirun and {"--cfg", "-c", "--info", "-i"} & {flag.partition("=")[0] for flag in words.flags}:
        raise UserError("--cfg and --info show one job. Leave out -m.")
    if words.flags:
        for config in trial_jobs(words) if words.multirun else ():
            settings_of(config)
        run_under_hydra(partial(_hydra_job, words), words)
    else:
        _run(compose(words), words, words.overrides)
    return 0


def _run(config: dict[str, Any], words: Words, overrides: Sequence[str]) -> float | None:
    """The winner's score, which one of Hydra's sweepers may optimise."""
    name = next((word.partition("=")[2] for word in overrides if word.lstrip("+").startswith("experiment=")), None)
    typed = [*(f"--config-dir={folder}" for folder in words.config_dirs), *overrides]
    ranking = ranked(run_sweep(settings_of(config), execution_of(config, name, typed)).records())
    if not ranking:
        raise NoRunSucceeded
    return ranking[0].cv_score


def _hydra_job(words: Words, job_config: DictConfig) -> float | None:
    user_folders(words)  # a launcher may have started this in a new process
    config, hydra = plain(job_config), HydraConfig.get()
    overrides = list(hydra.overrides.task)
    if words.multirun and config["output_dir"]:
        config["output_dir"] = str(Path(config["output_dir"]) / str(hydra.job.num))
        overrides = [
            *(word for word in overrides if not word.startswith("output_dir=")),
            f"output_dir={config['output_dir']}",
        ]
    return _run(config, words, overrides)
