"""The winner's mistakes, class by class, and the decision regions."""

import numpy as np

from svmbench.records import SavedSweep, ranked
from svmbench.report import wording
from svmbench.report.blocks import Block, Column, Figure, Row, Section, Table, Text, table
from svmbench.report.lettering import lettering
from svmbench.report.plot_confusion import confusion_matrix
from svmbench.report.plot_regions import decision_regions
from svmbench.report.wording import count

COMMONEST = 10  # mistakes listed when the matrix is too large to take in
_KEY = " Classes are numbered as in the table of classes."


def _class_table(classes: list[str], counts: np.ndarray) -> Table:
    def share(part: int, whole: int) -> str:
        return wording.score(part / whole) if whole else ""

    totals = zip(classes, counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), strict=True)
    rows = [
        Row([str(i + 1), label, count(true), count(right), share(right, true), share(right, predicted)])
        for i, (label, right, true, predicted) in enumerate(totals)
    ]
    columns = [Column("#"), Column("Class", "prose"), *map(Column, ("Rows", "Correct", "Recall", "Precision"))]
    return table("classes", "The classes", columns, rows)


def mistakes(sweep: SavedSweep) -> Section:
    title, classes = "The winner's mistakes", sweep.manifest.classes
    winner = next(iter(ranked(sweep.records)), None)
    if winner is None or not (cells := winner.test_confusion or winner.cv_confusion):
        return Section(title, [])
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    for true, predicted, n in cells:
        counts[true, predicted] = n

    letters = lettering(classes)
    source = "test rows" if winner.test_confusion else "out-of-fold predictions"
    caption = f"{count(counts.sum() - counts.trace())} of {count(counts.sum())} {source} are misclassified."
    image = confusion_matrix(counts, letters)
    blocks: list[Block] = [
        Figure("confusion", "Confusion matrix", caption + _KEY * letters.numbered, image),
        _class_table(classes, counts),
    ]
    wrong = sorted((-n, true, predicted) for true, predicted, n in cells if true != predicted)
    if wrong and len(classes) > COMMONEST:
        rows = [Row([classes[true], classes[predicted], count(-n)]) for n, true, predicted in wrong[:COMMONEST]]
        columns = [Column("True", "prose"), Column("Predicted", "prose"), Column("Rows")]
        blocks.append(table("commonest-mistakes", "The commonest mistakes", columns, rows))
    return Section(title, blocks)


def regions(sweep: SavedSweep) -> Section:
    title, plane = "Decision regions", sweep.findings.plane
    if plane is None or not plane.regions:
        return Section(title, [])
    blocks: list[Block] = []
    if plane.projected:
        projection = (
            f"This is a projection of {sweep.manifest.n_features:,} features onto their first two principal "
            "components. The regions are the full model's predictions on that plane. The points lie off the "
            "plane, so one that appears in another class's region may still be classified correctly."
        )
        blocks.append(Text(projection))
    rows, letters = sum(sweep.manifest.train_class_sizes), lettering(sweep.manifest.classes)
    points = f"a sample of {len(plane.points):,} of the {rows:,}" if len(plane.points) < rows else f"the {rows:,}"
    across, up = plane.axis_names
    caption = f"The points are {points} training rows. Across: {across}. Up: {up}."
    if any(region.support for region in plane.regions):
        caption += " Support vectors are outlined in black."
    if any(region.decision for region in plane.regions):
        caption += " On the dashed margin lines, the decision function is ±1."
    image = decision_regions(plane, {record.run.index: record for record in sweep.records}, letters)
    blocks.append(Figure("decision-regions", "The best run of each kernel", caption + _KEY * letters.numbered, image))
    return Section(title, blocks)
