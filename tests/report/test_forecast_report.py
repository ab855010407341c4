import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from bandit_hpo.data import read_load
from bandit_hpo.forecast import tune_forecaster
from bandit_hpo.report import forecast, write_forecast_report

SIMULATED_LOAD = Path(__file__).parents[1] / "forecast/samples/v1/load.csv"
N_FIGURES = 7
MARKUP = '</title></script><img src="x" onerror="alert(1)">{{ 1 + 1 }}'


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text, self.scripts = [], [], []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        (self.scripts if self.cdata_elem == "script" else self.text).append(data)


@pytest.fixture(scope="module")
def result():
    series = replace(read_load(SIMULATED_LOAD, tz="Europe/Paris"), load_name=MARKUP, notes=(MARKUP,))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bandit_hpo.forecast.training.N_EPOCHS", 1)
        return tune_forecaster(series, trials=5, horizon=2, networks=["mlp"])


@pytest.fixture(scope="module")
def path(result, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_forecast_report(result, path)
    return path


@pytest.fixture(scope="module")
def page(path):
    return Page(path.read_text(encoding="utf-8"))


def test_a_browser_draws_every_figure_offline(path, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install chromium to test the report in a browser")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += [f"--user-data-dir={tmp_path}", "--enable-logging=stderr", "--dump-dom"]
    done = subprocess.run(
        [chromium, *flags, path.as_uri()], capture_output=True, encoding="utf-8", timeout=180
    )
    drawn = Page(done.stdout)
    assert sum("js-plotly-plot" in attributes.get("class", "") for _, attributes in drawn.tags) == N_FIGURES
    assert {"80% band", "Mon", "Best so far", MARKUP} <= set(drawn.text)
    assert any(text.startswith("learning_rate: 0.003") for text in drawn.text)
    assert "img" not in dict(drawn.tags)
    assert "Uncaught" not in done.stderr
    assert "Content Security Policy" not in done.stderr


def test_the_page_needs_no_other_file(page):
    assert not [tag for tag, attributes in page.tags if attributes.keys() & {"src", "href"}]
    assert "plotly.js v" in page.scripts[0]
    assert sum("Plotly.newPlot(" in script for script in page.scripts[1:]) == N_FIGURES


def test_names_from_the_file_stay_text(page):
    assert {MARKUP, f"Forecast of {MARKUP}"} <= set(page.text)
    assert not any("alert(1)" in script for script in page.scripts)


def test_the_page_gives_scores_verdict_and_caveats(page, result):
    cells = [cell for row in result.table() for cell in row]
    assert {*cells, result.verdict, *result.caveats} <= set(page.text)


def test_a_long_test_period_is_drawn_as_means(result, tmp_path, monkeypatch):
    monkeypatch.setattr(forecast, "MAX_POINTS", 50)
    write_forecast_report(result, tmp_path / "report.html")
    assert "means of 4 intervals" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_contributions_start_from_the_default_settings(page, result):
    why = result.explain()
    assert why.baseline == result.study.trials[0].params
    assert why.best == result.ensemble[0].params
    assert any(why.verdict in text for text in page.text)
