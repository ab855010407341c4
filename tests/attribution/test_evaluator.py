import optuna
import pytest

from bandit_hpo import ShapleyImportanceEvaluator, explain

suites = pytest.importorskip("optuna.testing.pytest_importance", reason="it came with Optuna 5")


class TestOptunaSuites(
    suites.BasicImportanceEvaluatorTestCase,
    suites.ConditionalImportanceEvaluatorTestCase,
    suites.MultiObjectiveImportanceEvaluatorTestCase,
):
    @pytest.fixture
    def evaluator(self):
        return ShapleyImportanceEvaluator


def test_optuna_plots_the_effects(search, bowl):
    study = search(bowl, 30)
    (bars,) = optuna.visualization.plot_param_importances(study, ShapleyImportanceEvaluator()).data
    assert bars.y == ("dummy", "b", "a")
    assert dict(zip(bars.y, bars.x, strict=True)) == pytest.approx(explain(study).effects)


def test_several_objectives_count_equally(search):
    def objective(trial):
        return trial.suggest_float("a", 0, 1), 1000 * trial.suggest_float("b", 0, 1)

    study = search(objective, 20, directions=["minimize", "maximize"])
    assert ShapleyImportanceEvaluator().evaluate(study) == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.01)


def test_a_target_s_diverged_side_is_found_without_a_direction(search, bowl):
    study = search(lambda trial: -bowl(trial) - 1e9 * (trial.number == 20), direction="maximize")
    shares = ShapleyImportanceEvaluator().evaluate(study, target=lambda trial: trial.value)
    assert shares["a"] == pytest.approx(100 / 109, abs=0.01)
