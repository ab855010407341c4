"""What the names of columns say, in the languages that load is published in."""

import re
import unicodedata
from collections.abc import Iterable

from bandit_hpo.data.messages import listed, quoted


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


LOAD = vocabulary("""
    load demand consumption usage nd consommation conso charge netzlast lastgang verbrauch stromverbrauch
    demanda consumo carga carico fabbisogno verbruik belasting forbruk forbrug forbrukning kulutus
""")
POWER = vocabulary("power energy puissance energie leistung potencia energia")
POWER_UNITS = vocabulary("w kw mw gw wh kwh mwh gwh")
WHOLE = vocabulary("actual total system national electricity electric electrical value in")
NOT_LOAD = vocabulary("""
    forecast forecasted predicted prediction ahead prevision prevista prognose prognostizierter reactive
    price cost tariff eur gbp usd generation production solar wind pv export capacity factor residual
    cumulative register flag status id
""")
TEMPERATURE = vocabulary("""
    temperature temperatures temp temperatur temperatura temperatuur lufttemperatur aussentemperatur
    tair drybulb dry celsius fahrenheit degc degf tmpc tmpf
""")
NOT_AIR_TEMPERATURE = vocabulary("dew dewpoint wet apparent feels soil water indoor min max flag quality")
METER = vocabulary("""
    meter id lclid mpan nmi pod prm pdl ean cups customer client household site building zone region area
    compteur zahler zahlpunkt
""")

START = vocabulary("start starting begin beginning from von beginn anfang debut inicio")
END = vocabulary("end ending ended he hourending until to bis ende fin")
TIME = vocabulary("time timestamp datetime date datum zeit zeitstempel horodate epoch unix ts dt utc")
YEAR = vocabulary("year yr yyyy annee jahr ano anno")
MONTH = vocabulary("month mo mois monat mes mese")
DAY = vocabulary("day dy jour tag dia giorno")
HOUR = vocabulary("hour hours hr he hourending heure heures stunde hora ora uur")
MINUTE = vocabulary("minute minutes min minuto")
PERIOD = vocabulary("period periode periodo interval sp slot half halfhour quarter")


def plain(text: str) -> str:
    """Lower case, without accents."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def words(name: str) -> set[str]:
    """The words of a name, whether it is written with spaces, underscores or capitals."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?i:(?<=total)|(?<=actual))", " ", name)
    return set(re.findall(r"[a-z]+|\d+", plain(spaced)))


def stated_offset(text: str) -> int | None:
    """The seconds east of UTC that a name or title states, as "time_utc" and "Time (GMT+10)" do.

    "GMT/BST" and Windows' "(UTC+01:00) Paris" name clocks that change, so they state none.
    """
    said = words(text)
    if not said & {"utc", "gmt"} or said & {"bst", "local"}:
        return None
    found = re.search(r"(?:utc|gmt) ?([-+−]) ?(\d\d?):?(\d\d)?(.*)", text, re.IGNORECASE)
    if not found:
        return 0
    sign, hours, minutes, rest = found.groups("0")
    return None if words(rest) else (3600 * int(hours) + 60 * int(minutes)) * (1 if sign == "+" else -1)


def find_column(columns: Iterable[str], wanted: str, *, option: str) -> str:
    """The column that the user named, in whatever letter case and spacing."""
    names = list(columns)
    if wanted in names:
        return wanted
    similar = [name for name in names if plain(name).split() == plain(str(wanted)).split()]
    if len(similar) != 1:
        raise ValueError(f"{option}={quoted(wanted)} is not a column; choose from {listed(names)}")
    return similar[0]


def choice_needed(role: str, candidates: list[str], *, option: str) -> ValueError:
    return ValueError(
        f"cannot tell which column holds the {role}, of {listed(candidates)}; "
        f"pass {option}={candidates[0]!r} or another"
    )
