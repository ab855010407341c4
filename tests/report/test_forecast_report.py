from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from bandit_hpo.data import read_load
from bandit_hpo.forecast import tune_forecaster
from bandit_hpo.report import forecast, write_forecast_report

SIMULATED_LOAD = Path(__file__).parents[1] / "forecast/samples/v1/load.csv"
MARKUP = '</title></script><img src="x" onerror="alert(1)">{{ 1 + 1 }}'


class Page(HTMLParser):
    def __init__(self, result, path):
        super().__init__()
        self.tags, self.text, self.scripts = [], [], []
        write_forecast_report(result, path)
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        (self.scripts if self.cdata_elem == "script" else self.text).append(data)


@pytest.fixture(scope="module")
def result():
    series = replace(read_load(SIMULATED_LOAD, tz="Europe/Paris"), load_name=MARKUP, notes=(MARKUP,))
    return tune_forecaster(series, trials=1)


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    return Page(result, tmp_path_factory.mktemp("report") / "report.html")


def test_the_page_needs_no_other_file(page):
    assert not [tag for tag, attributes in page.tags if attributes.keys() & {"src", "href"}]
    assert "plotly.js v" in page.scripts[0]
    assert sum("Plotly.newPlot(" in script for script in page.scripts[1:]) == 5


def test_names_from_the_file_stay_text(page):
    assert {MARKUP, f"Day-ahead forecast of {MARKUP}"} <= set(page.text)
    assert not any("alert(1)" in script for script in page.scripts)


def test_the_page_gives_scores_verdict_and_caveats(page, result):
    cells = [cell for row in result.table() for cell in row]
    assert {*cells, result.verdict, *result.caveats} <= set(page.text)


def test_a_long_test_period_is_drawn_as_means(result, tmp_path, monkeypatch):
    monkeypatch.setattr(forecast, "MAX_POINTS", 50)
    assert any("means of 4 intervals" in script for script in Page(result, tmp_path / "report.html").scripts)
