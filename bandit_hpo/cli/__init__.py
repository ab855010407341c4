"""The `bandit-hpo` command. Each subcommand imports its libraries as it runs, which keeps `--help` quick."""

from collections.abc import Sequence

import typer

from bandit_hpo.cli.explain import EXAMPLES as EXPLAIN_EXAMPLES
from bandit_hpo.cli.explain import explain
from bandit_hpo.cli.forecast import EXAMPLES, forecast
from bandit_hpo.cli.heaters import app as heaters
from bandit_hpo.cli.options import group
from bandit_hpo.cli.predict import EXAMPLES as PREDICT_EXAMPLES
from bandit_hpo.cli.predict import predict
from bandit_hpo.cli.settle import EXAMPLES as SETTLE_EXAMPLES
from bandit_hpo.cli.settle import settle
from bandit_hpo.cli.tariffs import app as tariffs
from bandit_hpo.cli.terminal import print_error
from bandit_hpo.cli.tune import EXAMPLES as TUNE_EXAMPLES
from bandit_hpo.cli.tune import tune

app = group("Bandit algorithms for tuning models and managing electricity demand.", "forecast --demo")
app.command(epilog=EXAMPLES)(forecast)
app.command(epilog=PREDICT_EXAMPLES)(predict)
app.command(epilog=TUNE_EXAMPLES)(tune)
app.command(epilog=EXPLAIN_EXAMPLES)(explain)
app.command(epilog=SETTLE_EXAMPLES)(settle)
app.add_typer(tariffs, name="tariffs")
app.add_typer(heaters, name="heaters")


def main(args: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. What a user can put right is told in one line."""
    try:
        return app(args, prog_name="bandit-hpo", standalone_mode=False) or 0
    except typer.TyperException as error:
        print_error(error.format_message())
        return error.exit_code
    except (ValueError, OSError, ImportError) as error:
        print_error(str(error))
        return 1
