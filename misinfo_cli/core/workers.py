"""Run tasks on several cores. Results come in order and do not depend on `jobs`."""

import atexit
import gc
import os
import re
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial

from misinfo_cli.core import cluster
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
#: By name and size.
_isolated_pools: dict[tuple[str, int], Executor] = {}


def relax_garbage_collector() -> None:
    """Search for garbage less often, and not at exit. Only for a process of our own.

    That search is a fifth of the time that the libraries take to import, and most of the time to
    exit. torch brings libraries that report every object that is left at exit, so with torch the
    last search stays.
    """
    gc.set_threshold(50_000)

    @atexit.register
    def freeze() -> None:
        if "torch" not in sys.modules:
            gc.freeze()


def worker_count(jobs: int) -> int:
    """`jobs`, where 0 stands for every core."""
    import joblib

    return jobs or joblib.cpu_count()


def parallel_map[T, R](
    function: Callable[[T], R],
    tasks: Sequence[T],
    *,
    jobs: int = 1,
    description: str = "",
    threads: bool = False,
) -> Iterator[R]:
    """Map in joblib's workers, or in this process for one job. Not for code that loads torch.

    `threads` spares local workers' start-up when `function` releases the interpreter lock.
    """
    import joblib

    workers = max(1, min(worker_count(jobs), len(tasks)))
    if cluster.is_connected():
        results = cluster.remote_map(partial(_on_one_thread, function), tasks)
    elif threads:
        run = joblib.Parallel(workers, backend="threading", return_as="generator")
        results = run(joblib.delayed(function)(task) for task in tasks)
    else:
        with joblib.parallel_config(
            backend="loky", initializer=_start_worker, initargs=(os.getpid(),)
        ):
            run = joblib.Parallel(workers, return_as="generator")
        results = run(joblib.delayed(_on_one_thread)(function, task) for task in tasks)
    return track(_explaining_deaths(results), description, len(tasks))


def isolated_map[T, R](
    function: Callable[[T], R],
    tasks: Iterable[T],
    *,
    jobs: int = 1,
    description: str = "",
    pool: str = "torch",
) -> Iterator[R]:
    """Map in a pool that is kept for one kind of work, taking tasks only as fast as they are done.

    torch and LightGBM crash on macOS when they share a process, so this never runs `function` in
    the caller's. Each worker has one thread and outlives the call, so a model that it loads
    through `functools.cache` is loaded once.
    """
    total = len(tasks) if isinstance(tasks, Sized) else None
    if cluster.is_connected():
        return track(
            cluster.remote_map(partial(_on_one_thread, function), tasks), description, total
        )
    if cluster.is_worker():  # which may not start processes
        return map(function, tasks)
    workers = worker_count(jobs)
    # Threads keep their own pools, so that two networks can load side by side.
    pool = f"{pool} {threading.current_thread().name}"
    if total == 1 and (pool, workers) not in _isolated_pools:
        workers = 1
    results = _submit_ahead(function, tasks, pool, workers)
    return track(_explaining_deaths(results), description, total)


def _submit_ahead[T, R](
    function: Callable[[T], R], tasks: Iterable[T], name: str, workers: int
) -> Iterator[R]:
    from joblib.externals.loky import ProcessPoolExecutor

    key = name, workers
    if key not in _isolated_pools:
        _isolated_pools[key] = ProcessPoolExecutor(
            workers,
            initializer=_start_isolated,
            initargs=(os.getpid(),),
            env=dict.fromkeys(_THREAD_VARIABLES, "1"),
        )
    pool = _isolated_pools[key]
    pending: deque[Future[R]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BaseException:
        # Closing a finished generator lands here too, with nothing left to stop.
        if pending or not isinstance(sys.exception(), GeneratorExit):
            _isolated_pools.pop(key, None)
            pool.shutdown(wait=True, kill_workers=True)  # type: ignore[call-arg]
        raise


def _start_isolated(parent: int) -> None:
    from joblib.externals.loky import process_executor

    _start_worker(parent)
    # loky restarts a worker that has grown by 300 MB. Here that is a second model, not a leak.
    # Should loky drop this name, workers restart more often, and a test says so.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize


@atexit.register
def _close_isolated() -> None:
    while _isolated_pools:
        _isolated_pools.popitem()[1].shutdown()


def _on_one_thread[T, R](function: Callable[[T], R], task: T) -> R:
    from threadpoolctl import threadpool_limits

    # Sums round differently on different numbers of threads.
    with threadpool_limits(1):
        return function(task)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not linger when it is killed, or already has been."""
    relax_garbage_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _explaining_deaths[R](results: Iterator[R]) -> Iterator[R]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        yield from results
    except TerminatedWorkerError as error:
        if re.search("SIG(?!KILL)", str(error).rpartition("exit codes")[2]):
            raise
        raise InputError(
            "A worker was killed, most likely for lack of memory. Lower `jobs=`."
        ) from error
