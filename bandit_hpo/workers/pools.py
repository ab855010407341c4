"""Pools take a trial's parameters and give a future of its outcome.

A future raises only when the pool itself has failed, which is no fault of the trial's.
"""

import queue
import uuid
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import loky

from bandit_hpo.arguments import check_count, check_positive
from bandit_hpo.workers.process import Worker, pack, pack_objective, run_packed
from bandit_hpo.workers.trial import Objective, Outcome, StoppingRule, run_trial

#: Each trial under way has a thread that waits for it.
MOST_JOBS = 4096


class Pool:
    """Runs each trial in the caller, where a debugger works and nothing is pickled."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def capacity(self) -> int:
        """How many trials can run at once."""
        return 1

    def submit(self, params: Mapping[str, Any], rule: StoppingRule | None) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(run_trial(self._objective, params, rule))
        return future

    def close(self) -> None:
        """Abandon the trials under way."""


class ThreadPool(Pool):
    """The user's threads, which share the objective with the caller."""

    def __init__(self, objective: Objective, executor: ThreadPoolExecutor, n_jobs: int) -> None:
        self._objective, self._executor, self._n_jobs = objective, executor, n_jobs

    def capacity(self) -> int:
        return self._n_jobs

    def submit(self, params: Mapping[str, Any], rule: StoppingRule | None) -> Future[Outcome]:
        return self._executor.submit(run_trial, self._objective, params, rule)


class ProcessPool(Pool):
    """Workers of our own, which share out the cores."""

    def __init__(self, objective: Objective, n_jobs: int, time_limit: float | None) -> None:
        self._pickled = pack_objective(objective)
        self._n_jobs, self._time_limit = n_jobs, time_limit
        self._waiters = ThreadPoolExecutor(MOST_JOBS, "bandit-hpo")
        self._workers: list[Worker] = []
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        self._closed = False

    def capacity(self) -> int:
        return self._n_jobs

    def submit(self, params: Mapping[str, Any], rule: StoppingRule | None) -> Future[Outcome]:
        return self._waiters.submit(self._run, pack(params, rule))

    def _run(self, task: bytes) -> Outcome:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = Worker(self._pickled, max(1, loky.cpu_count() // self._n_jobs))
            self._workers.append(worker)
        if self._closed:
            worker.close()
        try:
            return worker.run(task, self._time_limit)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._closed = True
        self._waiters.shutdown(wait=False, cancel_futures=True)
        with ThreadPoolExecutor(32) as killers:
            killers.map(Worker.close, self._workers)


class ExecutorPool(ProcessPool):
    """The user's executor or Dask client, which is left running."""

    def __init__(
        self, objective: Objective, executor: Any, n_jobs: int | None, time_limit: float | None
    ) -> None:
        super().__init__(objective, n_jobs or _size(executor), time_limit)
        self._executor, self._elastic = executor, n_jobs is None
        self._under_way: set[Any] = set()
        # As a task's result, Dask sends the objective to each worker once, and rebuilds it if it is lost.
        self._shared = executor.submit(bytes, self._pickled) if _is_dask(executor) else self._pickled

    def capacity(self) -> int:
        return _size(self._executor) if self._elastic else self._n_jobs

    def _run(self, task: bytes) -> Outcome:
        future = None
        try:
            future = self._executor.submit(run_packed, self._shared, task, self._time_limit, uuid.uuid4().hex)
            self._under_way.add(future)
            if self._closed:
                future.cancel()
            return future.result()
        except BrokenProcessPool:
            # One death fails all of such a pool's tasks, for good. On ours the guilty trial dies alone.
            return super()._run(task)
        except Exception as error:
            if type(error).__name__ == "KilledWorker":
                return Outcome(error="the trial's worker died each time that Dask ran it")
            raise
        finally:
            self._under_way.discard(future)

    def close(self) -> None:
        super().close()
        for future in list(self._under_way):
            future.cancel()


def open_pool(objective: Objective, *, n_jobs: int | None, executor: Any, time_limit: float | None) -> Pool:
    """The pool for the arguments of `tune`."""
    if not callable(objective):
        raise TypeError(f"objective must be a function of the parameters, not {objective!r}")
    if time_limit is not None:
        check_positive("trial_timeout", time_limit)
    n_jobs = None if n_jobs is None else check_jobs("n_jobs", n_jobs)
    if executor is None:
        in_caller = n_jobs in (None, 1) and time_limit is None
        return Pool(objective) if in_caller else ProcessPool(objective, n_jobs or 1, time_limit)
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    if isinstance(executor, ThreadPoolExecutor) and time_limit is None:
        return ThreadPool(objective, executor, n_jobs or _size(executor))
    return ExecutorPool(objective, executor, n_jobs, time_limit)


def check_jobs(name: str, jobs: int) -> int:
    """-1 stands for one a core."""
    return loky.cpu_count() if jobs == -1 else check_count(name, jobs, least=1, most=MOST_JOBS)


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "nthreads")


def _size(executor: Any) -> int:
    # `Executor` has no public size. Dask's wrapper keeps its client, and the standard pools their limit.
    executor = getattr(executor, "_client", executor)
    if _is_dask(executor):
        # An adaptive cluster with no worker grows only when it has a task.
        return min(max(sum(executor.nthreads().values()), 1), MOST_JOBS)
    return getattr(executor, "_max_workers", None) or loky.cpu_count()
