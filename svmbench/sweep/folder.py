"""The output folder. Each file is replaced whole or appended to by lines, so a kill cannot spoil it."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from svmbench.data.spreadsheet import write_csv
from svmbench.errors import UserError
from svmbench.records import Findings, Manifest, RunRecord, SavedSweep, require_known_format
from svmbench.settings import Settings

# The columns that a reader looks for come first.
LEADING_COLUMNS = """
    sweep_id run_id dataset solver kernel C gamma degree coef0 status message
    cv_score cv_score_std cv_accuracy train_accuracy test_accuracy
    n_support n_bounded_support margin iterations dual_objective duality_gap kkt_violation within_tolerance
    fit_seconds fit_cpu_seconds predict_seconds threads features n_components
"""
SCALARS = [f.name for f in fields(RunRecord) if f.name not in ("run", "fold_scores", "cv_confusion", "test_confusion")]
COLUMNS = list(dict.fromkeys([*LEADING_COLUMNS.split(), *SCALARS, "index"]))


@dataclass(frozen=True)
class StoredConfig:
    """config.yaml. It is read as plain data: nothing in it is interpolated or imported."""

    settings: Settings
    name: str | None
    timeout: float
    n_jobs: int


def row_of(record: RunRecord, manifest: Manifest) -> dict[str, Any]:
    """A run's scalars, under the names that results.csv and MLflow share."""
    scalars = {name: getattr(record, name) for name in SCALARS}
    return {"sweep_id": manifest.sweep_id, "dataset": manifest.dataset, **vars(record.run), **scalars}


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def has_sweep(self) -> bool:
        return (self.path / "manifest.json").is_file()

    @property
    def is_finished(self) -> bool:
        """Whether nothing is left to run, draw or upload."""
        return (self.path / ".finished").exists()

    def mark_finished(self) -> None:
        (self.path / ".finished").touch()

    def _replace(self, name: str, text: str) -> None:
        draft = self.path / f".{name}.draft"
        draft.write_bytes(text.encode("utf-8", "backslashreplace"))
        draft.replace(self.path / name)

    def _read(self, name: str, kind: Any, parse: Any = json.loads) -> Any:
        try:
            return TypeAdapter(kind).validate_python(parse((self.path / name).read_text(encoding="utf-8")))
        except (OSError, ValueError, ValidationError, yaml.YAMLError) as error:
            raise UserError(f"{self.path / name} cannot be read: {error}") from error

    def begin(self, config: StoredConfig, manifest: Manifest) -> None:
        (self.path / ".manifest.json.draft").touch()  # marks the folder as ours until the manifest is whole
        plain = json.loads(json.dumps(asdict(config)))  # tuples become lists
        self._replace("config.yaml", yaml.safe_dump(plain, allow_unicode=True, sort_keys=False))
        self._replace("runs.jsonl", "")
        self._replace("manifest.json", json.dumps(asdict(manifest), indent=2, ensure_ascii=False) + "\n")

    def manifest(self) -> Manifest:
        version = self._read("manifest.json", int, lambda text: json.loads(text).get("format_version"))
        require_known_format(version, self.path)
        return self._read("manifest.json", Manifest)

    def config(self) -> StoredConfig:
        self.manifest()  # a newer format is refused by name, before its config confuses the reader
        return self._read("config.yaml", StoredConfig, yaml.safe_load)

    def records(self) -> list[RunRecord]:
        """In the plan's order. A last line that a kill cut short is no record."""
        records = self._read("runs.jsonl", list[RunRecord], lambda text: list(map(json.loads, text.split("\n")[:-1])))
        return sorted(records, key=lambda record: record.run.index)

    def reopen(self, manifest: Manifest) -> list[RunRecord]:
        """The records so far, with both logs made ready for more."""
        records = self.records()
        self._replace("runs.jsonl", "".join(map(_line, records)))
        self.write_results(manifest, records, {})
        return records

    def append(self, manifest: Manifest, record: RunRecord) -> None:
        for name, line in (
            ("runs.jsonl", _line(record)),
            ("results.csv", _table(manifest, [record], {}).partition("\n")[2]),
        ):
            with (self.path / name).open("ab") as log:
                log.write(line.encode("utf-8", "backslashreplace"))

    def write_results(self, manifest: Manifest, records: Iterable[RunRecord], run_ids: Mapping[int, str]) -> None:
        self._replace("results.csv", _table(manifest, sorted(records, key=lambda r: r.run.index), run_ids))

    def results(self) -> list[dict[str, str]]:
        return self._read("results.csv", list[dict[str, str]], lambda text: list(csv.DictReader(io.StringIO(text))))

    def write_findings(self, findings: Findings) -> None:
        self._replace("findings.json", json.dumps(findings, default=vars, separators=(",", ":")))

    def saved(self) -> SavedSweep:
        manifest, concluded = self.manifest(), (self.path / "findings.json").exists()
        return SavedSweep(manifest, self.records(), self._read("findings.json", Findings) if concluded else Findings())


def _line(record: RunRecord) -> str:
    return json.dumps(record, default=vars) + "\n"


def _table(manifest: Manifest, records: Iterable[RunRecord], run_ids: Mapping[int, str]) -> str:
    text = io.StringIO()
    rows = ({**row_of(record, manifest), "run_id": run_ids.get(record.run.index)} for record in records)
    write_csv(text, COLUMNS, ([row[name] for name in COLUMNS] for row in rows))
    return text.getvalue()
