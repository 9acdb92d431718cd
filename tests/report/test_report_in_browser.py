import math
import shutil

import pytest
from saved_sweeps import ODD_LABELS, record, sweep_of

from svmbench.report.write import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")
MESSAGE = "</td><script>document.title = 'changed'</script>"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """The page, and all that it requested or raised."""
    playwright = pytest.importorskip("playwright.sync_api")
    n, folder = len(ODD_LABELS), tmp_path_factory.mktemp("report")
    confusion = [[i, i, 5] for i in range(n)]
    records = [
        record(0.9, C=10.0, fit_seconds=0.9, n_support=1200, cv_confusion=confusion),
        record(0.8, C=math.inf, fit_seconds=2.0, n_support=90),
        record(0.7, C=2.0),
        record(0.6, C=1e-5, fit_seconds=0.004, n_support=300),
        record(C=5.0, status="failed", message=MESSAGE),
    ]
    sizes = {"train_class_sizes": [5] * n, "test_class_sizes": [0] * n}
    write_report(sweep_of(records, classes=ODD_LABELS, dataset="<b>data</b>", **sizes), folder)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page, events = browser.new_context(offline=True).new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", lambda error: events.append(str(error)))
        page.goto((folder / "report.html").as_uri())
        yield page, events
        browser.close()


def test_opens_offline_with_its_figures(opened):
    page, events = opened
    assert events == [page.url]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3


def test_labels_stay_text(opened):
    page, _ = opened
    assert page.locator("#classes td:nth-child(2)").all_text_contents() == ODD_LABELS
    assert page.locator("#not-ok td").last.text_content() == MESSAGE
    assert page.title() == "Results on <b>data</b> · svmbench"
    assert page.locator("b").count() == 0


@pytest.mark.parametrize(
    ("column", "ascending", "descending"),
    [("C", "4312", "2134"), ("Fit", "4123", "2143"), ("Support vectors", "2413", "1423")],
)
def test_sorts_by_value_with_empty_cells_last(opened, column, ascending, descending):
    page, _ = opened
    for ranks in (ascending, descending):
        page.locator("#runs").get_by_text(column, exact=True).click()
        assert "".join(page.locator("#runs td:first-child").all_text_contents()) == ranks


def test_fits_a_phone(opened):
    page, _ = opened
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
