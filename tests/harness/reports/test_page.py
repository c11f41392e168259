"""report.html in a real browser."""

import shutil

import pytest

from benchmarks.reports import made_up_runs
from matchembeds.harness.reports import report

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the page away from the report's other files. It may fetch nothing and log nothing."""
    page, complaints, requests = browser.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    alone = tmp_path / "alone.html"

    def open_report(runs, **options):
        report(runs, tmp_path / "out", **options)
        shutil.copy(tmp_path / "out" / "report.html", alone)
        page.goto(alone.as_uri())
        return page

    yield open_report
    page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]


def column(page, section, name):
    place = page.locator(f"#{section} th").all_text_contents().index(name) + 1
    return page.locator(f"#{section} td:nth-child({place})").all_text_contents()


def test_plots_show_and_tables_sort_filter_and_turn_pages(open_report):
    runs = made_up_runs(330).assign(suite="one")
    page = open_report(runs)
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 3
    assert min(widths) > 300
    assert column(page, "summary", "solver")[0] == "auto"

    for ascending in (True, False):
        page.click("#runs th:has-text('decisions')")
        ordered = runs["decisions"].sort_values(ascending=ascending).map("{:,}".format)
        assert column(page, "runs", "decisions") == list(ordered[:100])
    page.click("#runs .next")
    assert column(page, "runs", "decisions") == list(ordered[100:200])

    page.fill("#runs input", "PAPER sat seconds < 5")
    wanted = runs[runs["solver"].str.endswith("paper")].query("status == 'sat' and seconds < 5")
    assert sorted(column(page, "runs", "instance")) == sorted(wanted["instance"]) != []
    page.select_option("#runs select[name=solver]", label="glasgow:paper")
    assert set(column(page, "runs", "solver")) == {"glasgow:paper"}
    page.fill("#runs input", "no such thing")
    assert page.text_content("#runs output") == "No row matches"

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.filterwarnings("ignore:These timings mix")
def test_names_stay_text(open_report, runs, awkward_names):
    markup = awkward_names[0]
    runs = runs.head(7).assign(
        instance=awkward_names, solver=markup, cpu=[markup, "other"] * 3 + [""]
    )
    page = open_report(runs.assign(**{markup: markup}, ratio=float("inf")), title=markup)
    assert page.title() == page.text_content("h1") == markup
    assert column(page, "runs", "instance") == awkward_names
    assert column(page, "summary", "solver") == [markup]
    assert markup in page.text_content(".note")
    assert page.locator("img").count() == 1
