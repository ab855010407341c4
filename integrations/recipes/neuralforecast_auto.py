"""Have one of neuralforecast's Auto models choose with KernelUCB."""

from neuralforecast import NeuralForecast
from neuralforecast.auto import AutoNHITS
from neuralforecast.utils import AirPassengersDF

from bandit_hpo import KernelUCBSampler


def config(trial):
    return {
        "input_size": trial.suggest_int("input_size", 12, 48, step=12),
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "mlp_units": 3 * [[32, 32]],
        "max_steps": 20,
        "logger": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }


model = AutoNHITS(h=12, config=config, backend="optuna", search_alg=KernelUCBSampler(seed=0), num_samples=8)
forecaster = NeuralForecast([model], freq="ME")
forecaster.fit(AirPassengersDF, val_size=12)
print(forecaster.models[0].results.best_params, forecaster.predict().head(3), sep="\n")
