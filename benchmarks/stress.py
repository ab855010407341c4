"""Kill every command that writes, fill its disk and lock its folder, and check that nothing stored is hurt.

Each run is a fork of this process, which has the imports done, so a kill falls in the work. POSIX only.
"""

import contextlib
import math
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # Threads do not survive a fork.

import optuna

import commands
from bandit_hpo import BanditSampler, Choice, Float, Int, UCBPruner, cli
from bandit_hpo.tuner import as_optuna_objective, load_study
from inputs import write_inputs
from tables import run_parts, table

SCALE, NOBODY, CRASHED = 0.15, 65534, 99
CAN_REPLACE = (
    "explain",
    "settle",
    "tariffs fit",
    "tariffs plan",
    "tariffs simulate",
    "heaters plan",
    "heaters simulate",
)


def run(folder, arguments, prepare=lambda: None):
    """The exit status of the command in a fork, negative for a signal, and the last line that it printed."""
    read, write = os.pipe()
    if not (pid := os.fork()):
        status = CRASHED
        try:
            os.chdir(folder)
            for stream in (1, 2):
                os.dup2(write, stream)
            prepare()
            status = cli.main(arguments)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(status)
    os.close(write)
    with os.fdopen(read) as output:
        last = output.read().strip().rpartition("\n")[2]
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), last


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def on_each_write(action):
    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove", "os.truncate"):
            action()

    sys.addaudithook(hook)


def kill_at_write(number):
    countdown = iter(range(number, -1, -1))
    on_each_write(lambda: next(countdown) or os.kill(os.getpid(), signal.SIGKILL))


def kill_after(seconds):
    signal.setitimer(signal.ITIMER_PROF, seconds)  # With no handler, it ends the process as a kill does.


def fill_disk(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def lock_folder():
    for path in [Path.cwd(), *Path.cwd().rglob("*")]:
        path.chmod(0o555)
    if os.geteuid() == 0:  # Root may write anywhere.
        os.setuid(NOBODY)


def finished(path):
    with contextlib.suppress(ValueError):  # It holds no study yet.
        return [trial for trial in load_study(path).trials if trial.value is not None]
    return []


def check_unhurt(folder, before, after):
    """Each file is as it was or as it should become. Those that vary need only be whole."""
    now = contents(folder)
    assert now.keys() >= before.keys(), f"lost {before.keys() - now.keys()}"
    for path, content in now.items():
        if path.suffix == ".journal" and path not in before:
            assert content.count(b"\n") < 3 or load_study(folder / path)
        elif path.suffix == ".xlsx":
            assert content[-22:-18] == b"PK\5\6", f"{path} is cut short"
        else:
            assert content in (before.get(path), after[path]), f"{path} is damaged"


def torment(name, clean, work, kills, rng):
    """`clean` is ready for the command, and is left with its results."""
    arguments = commands.arguments(name, SCALE)
    pristine, before, writes = shutil.copytree(clean, work / "pristine"), contents(clean), []
    # Here first, for the imports, and so that the second run shows the work alone.
    for folder in (shutil.copytree(clean, work / "warm"), clean):
        writes.clear()
        with contextlib.chdir(folder), Path(os.devnull).open("w") as quiet:
            on_each_write(lambda folder=folder: Path.cwd() == folder and writes.append(0))
            start = time.process_time()
            with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
                assert cli.main(arguments) == 0, name
    seconds, after, n_writes = time.process_time() - start, contents(clean), len(writes)
    largest = max(len(after[path]) for path in after if after[path] != before.get(path))

    def attempt(prepare, expected, *, rerun):
        shutil.rmtree(work / "try", ignore_errors=True)
        folder = shutil.copytree(pristine, work / "try")
        status, last = run(folder, arguments, prepare)
        assert status in expected, f"{name} gave {status}: {last}"
        assert status != 1 or last.startswith("error: "), last
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o755)
        check_unhurt(folder, before, after)
        if rerun:
            kept = {path: finished(path) for path in folder.rglob("*.journal")}
            again = run(folder, arguments + ["--replace"] * (name in CAN_REPLACE))
            assert again[0] == 0, f"{name} did not recover: {again}"
            assert contents(folder).keys() == after.keys()
            for path, trials in kept.items():
                assert finished(path)[: len(trials)] == trials
                assert len(finished(path)) == len(finished(clean / path.relative_to(folder)))
        return status

    landed = 0
    while landed < kills:
        moment, write = rng.uniform(1e-3, seconds), rng.randrange(n_writes)
        blow = (lambda: kill_after(moment)) if landed % 2 else (lambda: kill_at_write(write))  # noqa: B023
        landed += attempt(blow, (0, -signal.SIGKILL, -signal.SIGPROF), rerun=landed % 5 == 0) < 0
    for size in (0, largest // 2):
        attempt(lambda size=size: fill_disk(size), (1,), rerun=True)
    attempt(lock_folder, (1,), rerun=False)
    return [f"`{name}`", kills, "unhurt", "one line", "one line"]


def writers(quick):
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        (clean := Path(root, "clean")).mkdir()
        write_inputs(clean, SCALE)
        rows = (torment(n, clean, Path(root, n), 2 if quick else 50, rng) for n in commands.COMMANDS)
        table(["Command", "Kills", "Stored files", "Full disk", "Read-only folder"], rows)


def random_space(rng):
    space = {}
    for number in range(rng.choice([1, 2, 3, 6, 15])):
        size = 10.0 ** rng.choice([-300, -9, 0, 0, 0, 9, 300])
        low, count = rng.randint(-5, 5), rng.choice([0, 1, 2, 9, 2**40])
        parents = [name for name, dimension in space.items() if isinstance(dimension, Choice)]
        when = {rng.choice(parents): 0} if parents and rng.random() < 0.4 else {}
        space[f"p{number}"] = rng.choice(
            [
                Float(low * size, (low + 1) * size, when=when),
                Float(size, size * rng.choice([1, 1 + 1e-12, 1e6]), log=True, when=when),
                Float(low, low + 1, step=0.25, when=when),
                Int(low, low + count, when=when),
                Int(1, 1 + count, log=True, when=when),
                Choice(range(rng.choice([1, 2, 5, 40])), when=when),
            ]
        )
    return space


def hostile_objective(rng):
    odd = [0.0, 1.0, math.nan, math.inf, -math.inf, 1.7e308, -1.7e308, 5e-324]
    size, share, value = 10.0 ** rng.choice([-300, 0, 300]), rng.choice([0, 0.3, 0.9, 1]), rng.choice(odd)
    mixed, epochs = rng.random() < 0.5, rng.choice([1, 1, 6])

    def objective(params):
        for _ in range(epochs):
            yield (rng.choice(odd) if mixed else value) if rng.random() < share else size * rng.random()

    return objective


def spaces(quick):
    count = 30 if quick else 1000
    warnings.simplefilter("error", RuntimeWarning)
    for seed in range(count):
        rng = random.Random(seed)
        sampler = BanditSampler(rng.choice(["kernel-ucb", "kernel-ucb", "ucb", "thompson"]), seed=seed)
        direction = rng.choice(["minimize", "maximize"])
        study = optuna.create_study(sampler=sampler, pruner=UCBPruner(), direction=direction)
        try:
            study.optimize(as_optuna_objective(hostile_objective(rng), random_space(rng)), n_trials=14)
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    warnings.resetwarnings()
    table(["Random spaces with hostile objectives", "Exceptions"], [[count, 0]])


def refusals(quick):
    """Each input is far past a limit, and the command may take only 1 GB more than it has at its start."""

    def cap():
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held + 2**30,) * 2)

    cases = {
        "A file of 100 GB": "forecast huge.csv --tz UTC",
        "Two centuries of minutes, nearly all missing": "forecast sparse.csv --tz UTC",
        "100,000 columns": "settle wide.csv --tz UTC --limit 1 --price 1",
        "A space of 100 GB": "tune huge.csv -- echo",
        "A space nested 100,000 deep": "tune deep.toml -- echo",
        "A million jobs": "tune space.toml --jobs 1000000 -- echo",
        "A journal of 100 GB of zeros": "explain huge.csv",
        "A programme of 100 GB": "tariffs observe huge.csv readings.csv",
        "A plan of 100 GB": "heaters simulate huge.csv",
        "A billion days": "tariffs simulate --days 1000000000",
        "A billion steps of shares": "tariffs simulate --steps 1000000000",
        "A thousand types of tank": "heaters plan --fleet many.toml --window 1-2",
    }
    with tempfile.TemporaryDirectory() as root:
        write_inputs(folder := Path(root), SCALE)
        with (folder / "huge.csv").open("wb") as sparse:
            sparse.truncate(100 * 2**30)
        minutes = [f"{year}-01-01 00:{minute:02},1" for year in (1900, 2100) for minute in range(60)]
        (folder / "sparse.csv").write_text("\n".join(["time,load", *minutes]))
        header = ",".join(f"m{number}" for number in range(100_000))
        (folder / "wide.csv").write_text(
            f"time,{header}\n" + "".join(f"{m}{',1' * 99_999}\n" for m in minutes[:3])
        )
        (folder / "deep.toml").write_text("x = " + "[" * 100_000)
        (folder / "many.toml").write_text("[[tank]]\n" * 1000)

        def row(case, command):
            start = resource.getrusage(resource.RUSAGE_CHILDREN)
            status, last = run(folder, command.split(), cap)
            end = resource.getrusage(resource.RUSAGE_CHILDREN)
            assert (status, last[:7]) == (1, "error: "), f"{case}: {status}, {last}"
            return [case, f"{end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime:.1f}", last[7:90]]

        table(["Input", "CPU s to refuse", "Message"], (row(*case) for case in cases.items()))


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    run_parts(__doc__, refusals, spaces, writers)
