"""The way of a sweep: data, plan, runs, then the model, the report and the upload."""

import shutil
import sys
from contextlib import ExitStack, closing
from typing import Any

from svmbench.data.dataset import Schema
from svmbench.data.load import load_dataset
from svmbench.data.splits import make_splits
from svmbench.engine import host_lock
from svmbench.engine.backends import Backend
from svmbench.engine.pool import Pool, Task
from svmbench.engine.process import ChildFailed
from svmbench.engine.runner import Runner
from svmbench.engine.workload import Workload
from svmbench.errors import UserError, missing_module
from svmbench.profiles import advice_for, profile_of_dataset
from svmbench.records import Findings, RunRecord, ranked, simplicity
from svmbench.report.write import write_report
from svmbench.settings import Execution, Settings
from svmbench.sweep import terminal
from svmbench.sweep.claim import choose_folder, claimed
from svmbench.sweep.folder import Folder, StoredConfig, row_of
from svmbench.sweep.plan import plan_runs, rough_seconds
from svmbench.sweep.provenance import command_line, make_manifest
from svmbench.sweep.schedule import Executor, finish_runs
from svmbench.sweep.scorers import check_scorer
from svmbench.tracking.tracker import Tracker
from svmbench.wording import plural

LONG_SWEEP_HOURS = 2
GRACE_SECONDS = 1.5  # for uploads after Ctrl-C


class Sweep:
    def __init__(self, settings: Settings, execution: Execution, expected_data: str | None = None) -> None:
        """Checks everything, and writes nothing."""
        self.settings, self.execution = settings, execution
        self.backends = {spec.name: Backend(spec) for spec in settings.solvers}
        with host_lock.working():
            dataset = load_dataset(settings.dataset)
            if expected_data not in (None, dataset.fingerprint):
                name = settings.dataset.path or dataset.name
                raise UserError(f"The data of {name} has changed since the sweep, so it cannot be reproduced.")
            splits = make_splits(dataset, settings.cv, settings.test_size, settings.seed)
            self.profile = profile_of_dataset(dataset, settings.scale, splits.train)
            advice = advice_for(dataset, settings, splits.train, self.profile)
        check_scorer(settings.scoring, len(dataset.schema.classes), self.backends)
        self.runs = plan_runs(settings, self.backends, self.profile, advice.rule)
        threaded = frozenset(name for name, backend in self.backends.items() if backend.threaded)
        self.workload = Workload(
            settings, dataset, splits, execution.timeout, execution.n_jobs, tuple(sys.path), threaded
        )
        self.manifest = make_manifest(settings, execution, dataset, splits, len(self.runs), advice)
        self.folder = choose_folder(settings, execution, self.manifest)

    def run(self, pool: Pool, tracker: Tracker) -> Folder:
        execution, folder = self.execution, self.folder
        with ExitStack() as stack:
            executor: Executor = Runner(self.workload, pool)
            if execution.cluster:
                executor = stack.enter_context(closing(_cluster_runner(execution.cluster, self.workload)))
            if folder.has_sweep:
                self.manifest = folder.manifest()
            tracker.open(self.manifest, self.settings.dataset.source)
            stack.enter_context(claimed(folder, execution.resume))
            if not folder.has_sweep:
                config = StoredConfig(self.settings, execution.name, execution.timeout, execution.n_jobs)
                folder.begin(config, self.manifest)
            if folder.is_finished:
                terminal.say(f"Sweep {self.manifest.sweep_id} has already finished.")
            else:
                self._complete(executor, pool, tracker)
        store = [word for word in execution.overrides if word.startswith("tracking.uri=")]
        terminal.show_results(folder.saved())
        terminal.say("", f"Sweep:  {self.manifest.sweep_id}", f"Report: {folder.path / 'report.html'}")
        terminal.say(f"UI:     {command_line(['ui', *store])}")
        if tracker.failure:
            terminal.warn(
                f"Tracking stopped: {tracker.failure}\n"
                f"All results are on disk. To upload them:\n{self._resume_command()}"
            )
        return folder

    def _complete(self, executor: Executor, pool: Pool, tracker: Tracker) -> None:
        folder, manifest = self.folder, self.manifest
        records = folder.reopen(manifest)
        try:
            self._announce(len(records), executor.width)
            for record in records:
                tracker.log(record, row_of(record, manifest))
            progress = terminal.Progress(len(self.runs))
            new = finish_runs(self.runs, tuple(records), self.backends, executor, self.settings.refit)
            with closing(new):  # on Ctrl-C, this frees the host's lock for the last uploads
                for record in new:
                    folder.append(manifest, record)
                    records.append(record)
                    tracker.log(record, row_of(record, manifest))
                    progress.show(len(records), record)
            ranking = ranked(records)
            with host_lock.working():
                folder.write_findings(self._conclude(ranking, pool))
                pool.close()
                write_report(folder.saved(), folder.path)
            if folder.model.exists():
                tracker.describe_model(folder.model, _signature(self.workload.dataset.schema))
            folder.write_results(manifest, records, tracker.run_ids())
            tracker.attach(folder.path, (ranking or records)[0].run.index)
            if not tracker.failure:
                folder.mark_finished()
        except KeyboardInterrupt:
            pool.close()
            folder.write_results(manifest, folder.records(), tracker.run_ids(GRACE_SECONDS))
            terminal.warn(
                f"\nStopped with {len(records)} of {len(self.runs)} runs stored. To continue:\n{self._resume_command()}"
            )
            raise

    def _announce(self, n_done: int, cores: int) -> None:
        terminal.say(*self.manifest.data_summary)
        continued = f", {n_done} of them done before" if n_done else ""
        terminal.say(
            f"Sweep {self.manifest.sweep_id}: {plural(len(self.runs), 'run')} of {self.settings.cv} folds{continued}."
        )
        hours = sum(rough_seconds(run, self.profile, self.settings.cv) for run in self.runs) / cores / 3600
        if hours > LONG_SWEEP_HOURS:
            terminal.say(
                f"This sweep may take hours: very roughly {hours:,.0f}. A smaller grid, solver=auto and refit=best "
                "are quicker, and with many rows so is features=nystroem. The recommended route is:",
                self.manifest.advice.command,
            )

    def _conclude(self, ranking: list[RunRecord], pool: Pool) -> Findings:
        shutil.rmtree(self.folder.model, ignore_errors=True)  # an interrupted attempt's
        if not ranking:
            return Findings()

        def attempt(what: str, method: str, *arguments: Any, fits: int = 1) -> Any:
            result = pool.call(Task(method, arguments), 2 * fits * self.execution.timeout)
            if isinstance(result, ChildFailed):
                terminal.warn(f"{what} could not be made: {result}")
                return None
            return result

        winner = ranking[0].run
        if not attempt("The model", "save_model", winner, self.folder.model.resolve() / "data"):
            shutil.rmtree(self.folder.model, ignore_errors=True)
        best = {(record.run.kernel, record.run.features): record for record in reversed(ranking)}
        best_of_kernel = [record.run for record in sorted(best.values(), key=simplicity)]
        plane = attempt("The decision regions", "draw_plane", best_of_kernel, fits=len(best_of_kernel))
        bootstrapped = self.settings.scoring != "accuracy" and len(self.workload.splits.test)
        return Findings(plane, attempt("The score's interval", "score_interval", winner) if bootstrapped else None)

    def _resume_command(self) -> str:
        words = [word for word in self.execution.overrides if not word.startswith("resume=")]
        return command_line([*words, "resume=true"])


def _signature(schema: Schema) -> tuple[list[str], int, bool]:
    return [column.name for column in schema.columns], schema.width, schema.has_integer_labels


def _cluster_runner(address: str, workload: Workload) -> Any:
    try:
        from svmbench.engine.cluster import ClusterRunner
    except ModuleNotFoundError as error:
        raise UserError(missing_module(error)) from error
    return ClusterRunner(address, workload)
