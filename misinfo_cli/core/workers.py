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
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.progress import track

T = TypeVar("T")
R = TypeVar("R")

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CONNECT_SECONDS = 10
_place: ContextVar[str] = ContextVar("place", default="here")
#: By name and size.
_isolated_pools: dict[tuple[str, int], Executor] = {}


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside the block, tasks run on the Dask cluster whose scheduler is at `address`, if any."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('`scheduler=` needs an extra: run pip install ".[dask]".') from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except ValueError as error:
        raise InputError(f"`scheduler=` {address!r} is not like tcp://host:8786.") from error
    except OSError as error:
        raise TryLaterError(f"No Dask scheduler answers at {address}.") from error
    with client:
        # liblinear's random numbers, and the loaded networks, belong to a whole process.
        if any(threads > 1 for threads in client.nthreads().values()):
            raise InputError("Start the Dask workers with --nthreads 1, and --nworkers for more.")
        before = _place.set("cluster")
        try:
            yield
        finally:
            _place.reset(before)


def spare_collector() -> None:
    """For a process of our own: do not search the libraries' objects for garbage again and again.

    That search is a fifth of the time that they take to import, and most of the time to exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def worker_count(jobs: int) -> int:
    """`jobs`, where 0 stands for every core."""
    import joblib

    return jobs or joblib.cpu_count()


def parallel_map(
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
    if _place.get() == "cluster":
        results = _on_cluster(function, tasks)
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


def isolated_map(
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
    if _place.get() == "cluster":
        return track(_on_cluster(function, tasks), description, total)
    if _place.get() == "cluster's worker":  # which may not start processes
        return map(function, tasks)
    workers = worker_count(jobs)
    # Threads keep their own pools, so that two networks can load side by side.
    pool = f"{pool} {threading.current_thread().name}"
    if total == 1 and (pool, workers) not in _isolated_pools:
        workers = 1
    results = _submit_ahead(function, tasks, pool, workers)
    return track(_explaining_deaths(results), description, total)


def _submit_ahead(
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


def _on_cluster(function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    import joblib

    with joblib.parallel_config(backend="dask"):
        run = joblib.Parallel(-1, batch_size=1, return_as="generator")
    # joblib would scatter a bare task to one worker, and lose it with that worker.
    return run(joblib.delayed(_on_worker)((function, task)) for task in tasks)


def _on_worker(call: tuple[Callable[[T], R], T]) -> R:
    _place.set("cluster's worker")
    return _on_one_thread(*call)


def _on_one_thread(function: Callable[[T], R], task: T) -> R:
    from threadpoolctl import threadpool_limits

    # Sums round differently on different numbers of threads.
    with threadpool_limits(1):
        return function(task)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not linger when it is killed, or already has been."""
    spare_collector()
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _explaining_deaths(results: Iterator[R]) -> Iterator[R]:
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        yield from results
    except TerminatedWorkerError as error:
        if re.search("SIG(?!KILL)", str(error).rpartition("exit codes")[2]):
            raise
        raise InputError(
            "A worker was killed, most likely for lack of memory. Lower `jobs=`."
        ) from error
