import numpy as np
import pytest

from bandit_hpo.bandits import UCB, simulate
from bandit_hpo.report.bandits import regret_figure, write_regret_report


@pytest.fixture(scope="module")
def result():
    return simulate(UCB(2), [0.3, 0.6], horizon=50, runs=11, seed=0)


def test_the_line_is_the_mean_and_the_band_leaves_a_tenth_of_the_runs_on_each_side(result):
    band, line = regret_figure({"UCB": result}).data
    ordered = np.sort(result.regret, axis=0)
    np.testing.assert_allclose(line.y, ordered.sum(axis=0) / 11)
    np.testing.assert_allclose(band.y, [*ordered[9], *ordered[1, ::-1]])


def test_the_page_has_the_regret_and_names_stay_text(result, tmp_path):
    write_regret_report({"<b>mine</b>": result}, tmp_path / "regret.html")
    page = (tmp_path / "regret.html").read_text(encoding="utf-8")
    assert f"<td>&lt;b&gt;mine&lt;/b&gt;</td><td>11</td><td>50</td><td>{result.mean_regret:.5g}</td>" in page
    assert regret_figure({"<b>mine</b>": result}).data[1].name == "&lt;b&gt;mine&lt;/b&gt;"


def test_a_result_without_a_name_is_refused(result):
    with pytest.raises(ValueError, match="must name"):
        regret_figure(result)
