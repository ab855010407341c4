import json
import sys

import pytest

from bandit_hpo import Choice, Float, Int
from bandit_hpo.cli import main
from bandit_hpo.tuner import read_space
from bandit_hpo.workers.process import is_alive
from bandit_hpo.workers.program import Program
from bandit_hpo.workers.trial import run_trial

PYTHON = [sys.executable, "-S", "-c"]
SPACE = 'x = { low = -2.0, high = 2 }\nmode = ["a", "b"]\n'


@pytest.fixture
def tune(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*arguments, space=SPACE):
        (tmp_path / "space.toml").write_text(space)
        return main(["tune", "space.toml", *map(str, arguments)]), *capfd.readouterr()

    return run


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_function_is_tuned_and_resumed_and_its_prints_stay_out_of_the_json(jobs, tune, tmp_path):
    (tmp_path / f"neighbour{jobs}.py").write_text("BEST = 0.5")
    (tmp_path / "test.py").write_text(
        f"import neighbour{jobs} as n\n"
        "def gain(p):\n print('working')\n return -abs(p['x'] - n.BEST) - (p['mode'] == 'a')\n"
        "if __name__ == '__main__':\n raise SystemExit(9)"
    )
    options = ["--function", "test.py:gain", "--maximize", "--storage", "run.journal", "--jobs", jobs]
    assert "(10 complete)" in tune(*options, "--trials", 10)[1]
    status, out, err = tune(*options, "--trials", 30, "--json")
    assert (status, err.count("working"), json.loads(out)["trials"]) == (0, 20, {"complete": 30})
    assert json.loads(out)["best_params"] == {"x": pytest.approx(0.5, abs=0.1), "mode": "b"}


def test_a_program_is_tuned(tune):
    code = (
        "import sys; d = dict(a[2:].split('=') for a in sys.argv[1:]); print('loss:', abs(float(d['x']) + 1))"
    )
    _, out, _ = tune("--trials", 20, "--json", "--", *PYTHON, code)
    assert json.loads(out)["best_params"]["x"] == pytest.approx(-1, abs=0.1)


def test_values_arrive_as_single_arguments_and_as_they_are(tune, tmp_path):
    hostile = "$(touch owned); `touch owned` > owned {x} *"
    code = "import sys, json; json.dump(sys.argv[1:], open('seen', 'w')); print({1: 2}[1])"
    tune("--trials", 1, "--", *PYTHON, code, "{text}", "-x{x}", space=f"text = ['{hostile}']\nx = true")
    assert json.loads((tmp_path / "seen").read_text()) == [hostile, "-xtrue"]
    assert not (tmp_path / "owned").exists()


def test_an_inactive_parameter_is_left_out_with_its_flag():
    program = Program([*PYTHON, "1", "--fast", "--a={a}", "--b", "{b}", "--c", "{c}"], "abc")
    assert program.arguments({"c": 1e-7})[4:] == ["--fast", "--c", "1e-07"]


@pytest.mark.parametrize(
    ("printed", "loss"),
    [
        ("starting 3 workers\n 0.25 \ndone in 4 s", 0.25),
        ("loss=9\rLoss: -1.5E-3.", -1.5e-3),
        ('{"val_loss": 7, "loss": 2, "lr": 1}', 2),
        ("epoch 3 loss .5 train/loss 8", 0.5),
        ("loss: inf", float("inf")),
    ],
)
def test_the_loss_is_found_in_the_output(printed, loss):
    assert Program([*PYTHON, f"print({printed!r})"], "x")({}) == loss


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("print('loss: 0,5')", "printed no number and no 'loss: …'; it ended with 'loss: 0,5'"),
        ("print(1); 1 / 0", "exited with 1: ZeroDivisionError"),
    ],
)
def test_a_program_without_a_sound_loss_fails_with_the_reason(code, error, tune):
    status, _, err = tune("--trials", 2, "--", *PYTHON, code)
    assert status == 1
    assert error in err.splitlines()[-1]


def test_a_program_that_is_stopped_early_is_killed():
    code = "import os, time; print(1); print(os.getpid()); time.sleep(600)"
    outcome = run_trial(Program([*PYTHON, code], "x", each_epoch=True), {}, lambda curve: len(curve) == 2)
    assert outcome.stopped
    assert not is_alive(int(outcome.value))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either --function"),
        (["--", "python train.py"], "is not a program"),
        (["--", "echo", "{x}"], "the command has no {mode}"),
        (["--function", "math"], "must be FILE:NAME"),
        (["--function", "math:pi"], "math has no function 'pi'"),
        (["--strategy", "tpe", "--", "echo"], "kernel-ucb, thompson, ucb"),
        (["--strategy", "ucb", "--kernel", "gaussian", "--", "echo"], "--kernel gaussian needs"),
        (["--storage", "space.toml", "--", "echo"], "--storage space.toml is neither"),
    ],
)
def test_a_mistake_is_told_in_a_line(arguments, message, tune):
    status, out, err = tune(*arguments)
    assert (bool(status), out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_a_space_file_as_windows_saves_it(tmp_path):
    text = """
        epochs = 10
        [net.depth]
        Type = "Int"
        low = 1
        high = 8
        default = 2
        [lr]
        low = 1e-5
        high = 1
        log = true
        when = { "net.depth" = [1, 2] }
    """
    (tmp_path / "s.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_space(tmp_path / "s.toml") == {
        "epochs": Choice([10]),
        "net.depth": Int(1, 8, default=2),
        "lr": Float(1e-5, 1, log=True, when={"net.depth": [1, 2]}),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "dict of 1 to 1000 names"),
        ("x = { low = 0, high = 1 }", 'give type = "float" or "int"'),
        ("x = { min = 0.0, high = 1 }", "in 'x', 'min' is not a key"),
        ("x = { low = '0.1', high = 1.0 }", "must be numbers"),
        ("x = { low = 0.5, high = 2, type = 'int' }", "whole numbers"),
        ("x = { low = 0.1, high = 1.0, log = 'false' }", "log must be true or false"),
        ("x = { low = 0,5 }", "line 1"),
        ("x = " + "[" * 5000, "nested"),
        ("#" * 2**21, "over 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_space_file_is_refused(text, message, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_space(tmp_path / "s.toml")
