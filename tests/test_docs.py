"""The examples, and the snippets of the manual, run as they are."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import optunahub
import pandas as pd
import pytest
import typer

import bandit_hpo
from bandit_hpo import cli

ROOT = Path(__file__).parents[1]
EXAMPLES = [*sorted(ROOT.glob("examples/*.py")), *ROOT.glob("integrations/optunahub/*/*/example.py")]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_prints_its_result(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert re.search(r"\d", capsys.readouterr().out)


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


ALL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def write_simulated_files(folder):
    """The files of their own that the manual supposes its readers to have."""
    times = pd.date_range("2024-01-01", "2024-03-11", freq="h", tz="UTC", inclusive="left", name="time")
    wave, noise = np.sin(np.pi * times.hour / 12), np.random.default_rng(0).normal(size=(2, len(times)))
    table = pd.DataFrame({"load": 100 + 20 * wave + noise[0], "temperature": 8 + 4 * wave + noise[1]}, times)
    meters = pd.DataFrame(noise.T**2, times, ["A", "B"])
    files = {
        "load": table[:-25],
        "tomorrow": table["temperature"][-25:],
        "rte_2019": table,
        "2023": table["load"][:800],
        "2024": table["load"][800:],
        "station": table["temperature"],
        "january": meters.loc["2024-01"],
        "february": meters.loc["2024-02"],
    }
    for name, content in files.items():
        content.to_csv(folder / f"{name}.csv")


@pytest.mark.parametrize("page", list(filter(snippets, ALL_PAGES)), ids=lambda page: page.name)
def test_a_pages_snippets_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_simulated_files(tmp_path)
    names = {"__name__": "snippet"}
    for snippet in snippets(page):
        fits_networks = page.name == "forecasting.md"
        exec(re.sub(r"trials=\d+", "trials=5", snippet) if fits_networks else snippet, names)
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_manuals_command_lines_parse():
    text = "\n".join(page.read_text(encoding="utf-8") for page in ALL_PAGES)
    lines = re.findall(r"^(?:\$ )?bandit-hpo (.*)", text, re.MULTILINE)
    assert len(lines) > 15
    for line in lines:
        command, words = typer.main.get_command(cli.app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("bandit-hpo", words)


def test_the_optunahub_package_gives_the_samplers():
    package = optunahub.load_local_module(
        "samplers/bandit_hpo", registry_root=ROOT / "integrations/optunahub"
    )
    assert package.KernelUCBSampler is bandit_hpo.KernelUCBSampler


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert page == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run `make docs`"


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_benchmarks_scores_on_curves_worked_by_hand():
    scores = runpy.run_path(str(ROOT / "benchmarks/scores.py"))
    slow = -np.arange(1, 101) / 100
    assert scores["trials_saved"](2 * slow, slow) == 2
    assert scores["trials_saved"](slow, 4 * slow) == 0.25
    assert scores["area"](2 * slow, slow) == pytest.approx(-0.55)
