"""Sort households into groups by their daily profile and their response to prices."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count
from bandit_hpo.data import TariffLog
from bandit_hpo.data.messages import listed
from bandit_hpo.dsm.tariffs.allocations import HIGH, LOW, NORMAL
from bandit_hpo.dsm.tariffs.basis import Conditions, spline_basis
from bandit_hpo.dsm.tariffs.demand import all_shares, check_history
from bandit_hpo.dsm.tariffs.state import EVERYONE
from bandit_hpo.space import Array
from bandit_hpo.surrogate.ridge import RidgeRegression

_METERS_AT_ONCE = 500
_RESPONSE_WEIGHT = 1.5  # against 1 for the whole profile
_TAILS = 0.02  # so many households at either end of a trait are drawn in, lest they form groups of one


@dataclass(frozen=True, eq=False)
class HouseholdGroups:
    """
    Attributes:
        labels: Each household's group. `g1` answers prices most.
        logs: Each group's history. It lacks the demand of the days whose tariffs chose the groups, on
            which they differ partly by luck.
        weights: Each group's share of the households.
    """

    labels: pd.Series
    logs: dict[str, TariffLog]
    weights: dict[str, float]


def group_households(
    meters: pd.DataFrame, log: TariffLog, n_groups: int, *, seed: int = 0
) -> HouseholdGroups:
    """Cluster `meters`, as `read_meters` gives them, by k-means. `log` has their temperature and tariffs.

    The response is measured on every other day with Low or High, which leaves the rest for unbiased fits.
    """
    from sklearn.cluster import KMeans

    if check_count("n_groups", n_groups, least=1) > meters.shape[1]:
        raise ValueError(f"n_groups={n_groups} is more than the {meters.shape[1]} households; ask for fewer")
    dates = pd.DatetimeIndex(log.frame.index).tz_convert(log.tz).tz_localize(None).normalize()
    events = dates[all_shares(log.frame)[:, NORMAL] < 1].unique()
    profiles, responses = _traits(_on_grid(meters, log), log, ~dates.isin(events[1::2]))
    traits = np.hstack([_standardised(profiles), _RESPONSE_WEIGHT * _standardised(responses[:, None])])
    clusters = KMeans(n_groups, n_init=10, random_state=check_count("seed", seed)).fit_predict(traits)
    ranks = pd.Series(responses).groupby(clusters).mean().rank(ascending=False, method="first").astype(int)
    names = "g" + ranks.astype(str).str.zfill(len(str(n_groups)))
    labels = pd.Series(names[clusters].to_numpy(), meters.columns.rename("household"), name="group")
    groups = given_groups(meters, log, labels)
    for each in groups.logs.values():
        each.frame.loc[dates.isin(events[::2]), "demand"] = np.nan
    return groups


def given_groups(meters: pd.DataFrame, log: TariffLog, labels: pd.Series | None = None) -> HouseholdGroups:
    """The groups that `labels` names for each household. Without it, all meters are one group."""
    labels = pd.Series("", meters.columns) if labels is None else pd.Series(labels).astype(str)
    if (labels == "").all():
        labels[:] = EVERYONE
    elif (labels == "").any():
        raise ValueError(f"the households {listed(labels.index[labels == ''])} have no group; give each one")
    means = group_means(_on_grid(meters, log), labels)
    log = replace(log, precedents=(*log.precedents, *meters.attrs.get("precedents", ())))
    logs = {str(name): replace(log, frame=log.frame.assign(demand=mean)) for name, mean in means.items()}
    return HouseholdGroups(labels, logs, {name: float((labels == name).mean()) for name in logs})


def group_means(meters: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Each group's mean reading; NaN in slots where no more than half of its households have one."""
    meters, labels = meters.rename(columns=str), labels.rename(index=str)
    if not meters.columns.isin(labels.index).any():
        raise ValueError(f"none of the meters, {listed(meters.columns)}, is a household of the programme")
    means = {}
    for name, members in labels.groupby(labels):
        readings = meters[meters.columns.intersection(members.index, sort=True)]
        means[name] = readings.mean(axis=1).where(2 * readings.count(axis=1) > len(members))
    return pd.DataFrame(means)


def _on_grid(meters: pd.DataFrame, log: TariffLog) -> pd.DataFrame:
    step = meters.index.to_series().diff().min()
    if step != log.step or not meters.index.isin(log.frame.index).any():
        raise ValueError(
            f"the meters run from {meters.index[0]} in steps of {step}, and the log from "
            f"{log.frame.index[0]} in steps of {log.step}; give both for the same slots"
        )
    return meters.reindex(log.frame.index)


def _traits(meters: pd.DataFrame, log: TariffLog, used: np.ndarray) -> tuple[Array, Array]:
    """Each household's mean demand by hour, and its demand on Low less that on High, over its own mean."""
    conditions = Conditions.of(log.frame["temperature"], log.tz, log.step)
    used = used & ~np.isnan(conditions.temperature) & meters.notna().any(axis=1).to_numpy()
    check_history(used, log.step)
    basis = spline_basis(conditions.only(used), np.ones(used.sum(), dtype=bool))
    rows = np.hstack([all_shares(log.frame)[used][:, [LOW, HIGH]], basis.rows])
    ridge = RidgeRegression(rows.T @ rows, rows[0], penalty=np.append([1, 1], basis.penalty))
    contrast = rows @ (ridge.inverse[0] - ridge.inverse[1])
    hours = np.floor(24 * conditions.clock[used] + 1e-9)
    profiles, responses = [], []
    for start in range(0, meters.shape[1], _METERS_AT_ONCE):
        readings = meters.iloc[used, start : start + _METERS_AT_ONCE]
        readings = readings / readings.abs().mean().where(lambda level: level > 0)
        profile = readings.groupby(hours).mean()
        # A gap counts as the household's usual demand, and so as no response.
        responses.append(contrast @ np.nan_to_num(readings.to_numpy() - profile.loc[hours].to_numpy()))
        profiles.append(profile.fillna(1).to_numpy().T)
    return np.vstack(profiles), np.concatenate(responses)


def _standardised(traits: Array) -> Array:
    """With a variance of 1 over all columns together."""
    traits = traits.clip(*np.quantile(traits, [_TAILS, 1 - _TAILS], axis=0))
    return (traits - traits.mean(axis=0)) / (np.sqrt(traits.var(axis=0).sum()) or 1)
