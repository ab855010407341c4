"""A process that runs one trial at a time, so that killing it costs no other trial."""

import contextlib
import math
import multiprocessing
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

import cloudpickle
import loky
import psutil

from bandit_hpo.workers.trial import Objective, Outcome, StoppingRule, run_trial

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "LOKY_MAX_CPU_COUNT",
)

# Seconds. The start of a process is known only roughly.
_CLOCK_SLACK = 2.0

# Set in a worker only.
_objective: Objective


class Worker:
    """Runs a pickled objective on at most `threads` threads. Its process is replaced when it dies."""

    def __init__(self, objective: bytes, threads: int | None) -> None:
        self._objective = objective
        self._environment = {name: _at_most(threads, name) for name in _THREAD_VARIABLES} if threads else {}
        self._executor: Any = None
        self._pid = 0
        self._lock, self._closed = threading.Lock(), False

    def run(self, task: bytes, time_limit: float | None) -> Outcome:
        """`task` is from `pack`. The time limit leaves out the start of the process, and its imports."""
        try:
            if self._executor is None or not is_alive(self._pid):
                self._kill()  # A death between trials is no trial's fault.
                self._pid = self._submit(_install, self._objective, os.getpid()).result()
            return self._submit(_run_installed, task).result(time_limit)
        except TimeoutError:
            self._kill()
            return Outcome(error=f"the trial passed its time limit of {time_limit:g} s")
        except loky.process_executor.TerminatedWorkerError as error:
            self._kill()
            codes = re.search(r"exit codes of the workers are \{(.+)\}", str(error))
            return Outcome(error="the trial's worker process died" + (f" with {codes[1]}" if codes else ""))

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with self._lock:
            if self._closed:
                raise RuntimeError("the worker is closed")
            if self._executor is None:
                self._executor = loky.ProcessPoolExecutor(1, env=self._environment)
            return self._executor.submit(function, *arguments)

    def _kill(self) -> None:
        with self._lock:
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)
            self._executor = None


def pack_objective(objective: Objective) -> bytes:
    # A module that was loaded from a path cannot be imported by name, so its functions travel as code.
    module = sys.modules.get(getattr(objective, "__module__", ""))
    package = module.__name__.partition(".")[0] if module else "__main__"
    by_value = package != "__main__" and not any(f.find_spec(package, None) for f in sys.meta_path)
    with contextlib.ExitStack() as registered:
        if by_value:
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(objective)
        except Exception as error:
            raise TypeError(
                f"the objective cannot be sent to another process ({error}); create that object inside it"
            ) from error


def pack(params: Mapping[str, Any], rule: StoppingRule | None) -> bytes:
    return cloudpickle.dumps((params, rule))


def run_packed(objective: bytes, task: bytes, time_limit: float | None, ticket: str) -> Outcome:
    """A trial on an executor's worker. `ticket` keeps Dask from taking two like trials for one."""
    if time_limit is None:
        return _run(cloudpickle.loads(objective), task)
    # An executor cannot kill a task, so the trial runs in a child. Daemons, as Dask's workers are, may
    # have none lest it outlive them, which ours does not.
    multiprocessing.current_process().daemon = False
    with contextlib.closing(Worker(objective, None)) as worker:
        return worker.run(task, time_limit)


def _at_most(threads: int, variable: str) -> str:
    chosen = os.environ.get(variable, "")
    return chosen if chosen.isdigit() and 0 < int(chosen) < threads else str(threads)


def _install(objective: bytes, parent: int) -> int:
    global _objective
    # Ctrl-C reaches the whole process group, and it is the parent's to handle.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    _objective = cloudpickle.loads(objective)
    return os.getpid()


def _die_with(parent: int) -> None:
    while is_alive(parent):
        time.sleep(0.5)
    kill_tree(os.getpid())


def kill_tree(pid: int) -> None:
    root = psutil.Process(pid)
    for process in [*root.children(recursive=True), root]:
        with contextlib.suppress(psutil.Error):
            process.kill()


def is_alive(pid: int, since: float = math.inf) -> bool:
    """A process that began after the time `since` is another, which has been given the same number."""
    try:
        process = psutil.Process(pid)
        return bool(
            process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= since + _CLOCK_SLACK
        )
    except psutil.NoSuchProcess:
        return False


def _run_installed(task: bytes) -> Outcome:
    return _run(_objective, task)


def _run(objective: Objective, task: bytes) -> Outcome:
    try:
        return run_trial(objective, *cloudpickle.loads(task))
    except SystemExit as error:
        return Outcome.of_error(error)
    finally:
        sys.stdout.flush()
