"""The examples, and the snippets of the manual, run as they are."""

import re
import runpy
from pathlib import Path

import numpy as np
import optunahub
import pytest

import bandit_hpo

ROOT = Path(__file__).parents[1]
EXAMPLES = [*sorted(ROOT.glob("examples/*.py")), *ROOT.glob("integrations/optunahub/*/*/example.py")]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_prints_its_result(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert re.search(r"\d", capsys.readouterr().out)


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


# These read the user's own load file.
NEED_FILES = {"data.md", "forecasting.md"}
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if snippets(page)]


@pytest.mark.parametrize("page", [p for p in PAGES if p.name not in NEED_FILES], ids=lambda page: page.name)
def test_a_pages_snippets_run_in_order(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippet"}
    for snippet in snippets(page):
        exec(snippet, names)
    assert re.search(r"\d", capsys.readouterr().out)


def test_the_optunahub_package_gives_the_samplers():
    package = optunahub.load_local_module(
        "samplers/bandit_hpo", registry_root=ROOT / "integrations/optunahub"
    )
    assert package.KernelUCBSampler is bandit_hpo.KernelUCBSampler


def test_the_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert page == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run `make docs`"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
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
