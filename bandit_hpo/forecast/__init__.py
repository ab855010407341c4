"""Load forecasts from neural networks that KernelUCB tunes. Needs the `forecast` extra."""

from bandit_hpo.extras import require

for _module in ("torch", "safetensors"):
    require(_module, extra="forecast")

from bandit_hpo.forecast.backtest import Progress, tune_forecaster  # noqa: E402
from bandit_hpo.forecast.forecaster import Forecaster  # noqa: E402
from bandit_hpo.forecast.problem import Problem  # noqa: E402
from bandit_hpo.forecast.protocol import Batch, Network, Shapes  # noqa: E402
from bandit_hpo.forecast.results import Backtest  # noqa: E402
from bandit_hpo.forecast.scores import Score  # noqa: E402
from bandit_hpo.forecast.splits import Period  # noqa: E402
from bandit_hpo.forecast.tuning import Objective  # noqa: E402

__all__ = [
    "Backtest",
    "Batch",
    "Forecaster",
    "Network",
    "Objective",
    "Period",
    "Problem",
    "Progress",
    "Score",
    "Shapes",
    "tune_forecaster",
]
