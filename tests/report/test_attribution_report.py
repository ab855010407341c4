import pytest

from bandit_hpo.attribution import Explanation
from bandit_hpo.report import effects_figure, waterfall_figure, write_explanation_report
from bandit_hpo.report.attribution import MAX_BARS


def explanation(contributions, direction="minimize", label="relu"):
    gain = sum(contributions.values())
    return Explanation(
        contributions=contributions,
        intervals={name: (value - 0.5, value + 0.5) for name, value in contributions.items()},
        effects=dict.fromkeys(contributions, 1 / len(contributions)),
        interactions={},
        baseline={},
        best=dict.fromkeys(contributions, label),
        baseline_value=10.0,
        best_value=10.0 + (gain if direction == "maximize" else -gain),
        target=label,
        direction=direction,
        n_trials=30,
        held_out_r2=0.9,
        n_evaluations=0,
        notes=(label,),
    )


def spans(figure):
    return [(bar.base[0], bar.base[0] + bar.x[0]) for bar in figure.data if bar.type == "bar"]


@pytest.mark.parametrize(
    ("direction", "expected"), [("minimize", [(10, 7), (7, 8)]), ("maximize", [(10, 13), (13, 12)])]
)
def test_the_bars_lead_from_the_baseline_to_the_best(direction, expected):
    figure = waterfall_figure(explanation({"a": 3.0, "b": -1.0}, direction))
    assert spans(figure) == expected
    assert [bar.error_x.array for bar in figure.data[:2]] == [(0.5,), (0.5,)]


def test_many_small_parameters_share_a_bar():
    why = explanation({f"x{index}": 0.25 for index in range(30)})
    bars = spans(waterfall_figure(why))
    assert (len(bars), bars[-1][1]) == (MAX_BARS, why.best_value)
    assert sum(effects_figure(why).data[0].x) == pytest.approx(1)


def test_names_stay_text(tmp_path):
    why = explanation({"<i>name</i>": 1.0}, label="<u>label</u>")
    write_explanation_report(why, tmp_path / "why.html")
    page = (tmp_path / "why.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;name" in page
    for text in (page, str(waterfall_figure(why).layout), str(effects_figure(why).layout)):
        assert "<i>name" not in text
        assert "<u>label" not in text
