"""Whatever is typed, a parser gives a sound result or a ValueError."""

import contextlib

import optuna
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load
from bandit_hpo.tuner import SearchSpace, read_space

TIMES = pd.date_range("2024-03-13", periods=30, freq="h", tz="UTC")
FORMS = ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M:%S", "%Y-%m-%dT%H:%M+00:00", "%d %b %Y %I:%M %p", "%Y%m%d%H%M"]
PIECES = st.sampled_from(
    [
        *"0123456789-/.:+TZ ,",
        "24:00",
        "99",
        "2024",
        "0000",
        "9" * 20,
        " PM",
        " DST",
        " - ",
        "UTC+",
        "Feb",
        "٣",
        "\0",
    ]
)
junk = st.lists(PIECES, max_size=9).map("".join)


@settings(max_examples=150)
@given(
    st.sampled_from(FORMS),
    st.sets(st.integers(0, 29), min_size=1),
    st.integers(0, 25),
    st.integers(0, 25),
    junk,
)
def test_mangled_time_stamps(form, rows, start, length, text):
    stamps = list(TIMES.strftime(form))
    for row in rows:
        stamps[row] = stamps[row][:start] + text + stamps[row][start + length :]
    with contextlib.suppress(ValueError):
        frame = read_load(
            pd.DataFrame({"time": stamps, "load": range(100, 130)}), tz="UTC", label="start"
        ).frame
        assert frame.index.to_series().diff().nunique() <= 1
        found = {load: time for time, load in frame["load"].dropna().items()}
        assert all(found[100 + row] == TIMES[row] for row in set(range(30)) - rows if len(rows) < 3)


VALUES = st.sampled_from(
    [
        "0",
        "1",
        "-3",
        "0.5",
        "1e400",
        "nan",
        "9" * 400,
        "true",
        "'int'",
        "'float'",
        "'a'",
        "2024-01-01",
        "[]",
        "{}",
    ]
)
KEYS = st.sampled_from(["low", "high", "log", "step", "type", "options", "default", "when", "x", "y"])
toml_values = st.recursive(
    VALUES,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(KEYS, inner, max_size=4).map(lambda table: inline(table))
    ),
    max_leaves=6,
)
ranges = st.builds(
    lambda base, more: inline(base | more),
    st.sampled_from(
        [{"low": "0.5", "high": "2"}, {"low": "1", "high": "9", "type": "'int'"}, {"options": "[1, 'a']"}]
    ),
    st.dictionaries(KEYS, toml_values, max_size=2),
)


def inline(table):
    return "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from("xy"), ranges | toml_values, min_size=1))
def test_mangled_space_files(tmp_path_factory, parameters):
    path = tmp_path_factory.getbasetemp() / "space.toml"
    path.write_text("\n".join(f"{name} = {value}" for name, value in parameters.items()))
    try:
        space = SearchSpace(read_space(path))
    except ValueError:
        return
    params = space.suggest(optuna.create_study(sampler=optuna.samplers.RandomSampler(0)).ask())
    assert space.active(params).keys() == params.keys()
