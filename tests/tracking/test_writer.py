"""The writer on a real store, with a rival command placed exactly where it does harm."""

from pathlib import Path

from mlflow.store.tracking.dbmodels.models import SqlDataset
from sqlalchemy import event
from sqlalchemy.orm import Session

from svmbench.sweep.folder import Folder, row_of
from svmbench.tracking import writer
from svmbench.tracking.address import Address

STORED = Folder(Path(__file__).parents[1] / "stored" / "format1" / "sweep")


def test_a_run_is_finished_when_a_rival_records_its_data_set_first(project):
    manifest, record = STORED.manifest(), STORED.records()[0]
    writer.open_sweep(Address.of_file(project.path / "mlflow.db"), manifest, "file")
    store, sweep = project.store(), writer._sweep
    rivals = [store.create_run(sweep.experiment).info.run_id]

    def cut_in(session, *_):
        if rivals and any(isinstance(row, SqlDataset) for row in session.new):
            store.log_inputs(rivals.pop(), sweep.inputs)

    event.listen(Session, "before_flush", cut_in)
    try:
        run = store.get_run(writer.log_run(record, row_of(record, manifest)))
    finally:
        event.remove(Session, "before_flush", cut_in)
    assert not rivals
    assert run.info.status == "FINISHED"
    assert [used.dataset.name for used in run.inputs.dataset_inputs] == [manifest.dataset]
