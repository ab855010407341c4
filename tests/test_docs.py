"""The examples, and the snippets of the pages on samplers, run as they are."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import bandit_hpo

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs_and_prints_its_result(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert re.search(r"\d", capsys.readouterr().out)


@pytest.mark.parametrize("page", ["README.md", "docs/samplers.md", "docs/architecture.md"])
def test_a_pages_snippets_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(snippet, names)
    assert names["study"].best_trials


def test_the_optunahub_package_gives_the_samplers():
    package = runpy.run_path(str(ROOT / "integrations/optunahub/samplers/bandit_hpo/__init__.py"))
    assert package["KernelUCBSampler"] is bandit_hpo.KernelUCBSampler


def test_the_benchmarks_scores_on_curves_worked_by_hand():
    scores = runpy.run_path(str(ROOT / "benchmarks/scores.py"))
    slow = -np.arange(1, 101) / 100
    assert scores["trials_saved"](2 * slow, slow) == 2
    assert scores["trials_saved"](slow, 4 * slow) == 0.25
    assert scores["area"](2 * slow, slow) == pytest.approx(-0.55)
