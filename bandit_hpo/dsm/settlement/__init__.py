"""Share the penalty for load above a limit between the meters that caused it."""

from bandit_hpo.dsm.settlement.billing import settle
from bandit_hpo.dsm.settlement.result import REPORT, Settlement

__all__ = ["REPORT", "Settlement", "settle"]
