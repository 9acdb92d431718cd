"""Writes report.html, report.md and figures/*.png."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from svmbench.errors import UserError
from svmbench.records import SavedSweep
from svmbench.report import render, section_classes, section_runs, section_solvers
from svmbench.report.blocks import Figure, Page
from svmbench.report.comparison import comparison_page
from svmbench.report.sheet import house_style
from svmbench.wording import plural

SWEEP_FIGURES = ("heat-maps", "trade-offs", "decision-regions", "confusion", "fit-times")


def write_report(sweep: SavedSweep, folder: Path) -> None:
    with house_style():
        page = _sweep_page(sweep)
    _write(page, folder)


def write_comparison(sweeps: Sequence[SavedSweep], folder: Path) -> None:
    with house_style():
        page = comparison_page(sweeps)
    _write(page, folder)


def _sweep_page(sweep: SavedSweep) -> Page:
    manifest = sweep.manifest
    facts = [
        plural(sum(manifest.train_class_sizes) + sum(manifest.test_class_sizes), "row"),
        plural(manifest.n_features, "feature"),
        plural(len(manifest.classes), "class"),
        plural(len(sweep.records), "run"),
        f"sweep {manifest.sweep_id}",
    ]
    sections = [
        section_runs.answer(sweep),
        section_runs.recommendation(sweep),
        section_runs.leaderboard(sweep),
        section_runs.tuning(sweep),
        section_classes.regions(sweep),
        section_classes.mistakes(sweep),
        section_solvers.solvers(sweep),
        section_runs.provenance(manifest),
    ]
    return Page(f"Results on {manifest.dataset}", " · ".join(facts), sections)


def _write(page: Page, folder: Path) -> None:
    page = replace(page, sections=[section for section in page.sections if section.blocks])
    figures = folder / "figures"
    try:
        figures.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{figures} cannot be made ({error.strerror}). Choose another output_dir.") from error
    for name in SWEEP_FIGURES:  # an earlier report's. Any other file is the user's
        (figures / f"{name}.png").unlink(missing_ok=True)
    for section in page.sections:
        for block in section.blocks:
            if isinstance(block, Figure):
                (figures / f"{block.name}.png").write_bytes(block.image.png)
    # As bytes, so that line ends do not depend on the platform. A file's name can hold lone surrogates.
    (folder / "report.html").write_bytes(render.html(page).encode("utf-8", "replace"))
    (folder / "report.md").write_bytes(render.markdown(page).encode("utf-8", "replace"))
