"""Run tasks on a Dask cluster.

joblib's Dask backend is not used: it never reports a task that keeps killing its workers, and
with one worker it runs every task in the client.
"""

import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.wording import counted

log = logging.getLogger(__name__)

#: How long to wait for a scheduler to answer, and for a cluster without workers to get one.
PATIENCE_SECONDS = 10

_client: ContextVar[Any] = ContextVar("client", default=None)
_is_worker = ContextVar("is_worker", default=False)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Inside the block, tasks run on the cluster whose scheduler is at `address`, if any."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('`scheduler=` needs an extra: run pip install ".[dask]".') from error
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"`scheduler=` {address!r} is not like tcp://host:8786.") from error
    except OSError as error:
        raise TryLaterError(f"No Dask scheduler answers at {address}.") from error
    with client, _client.set(client):
        log.info(f"Using {counted(_count_workers(client), 'Dask worker')} at {address}.")
        yield


def is_connected() -> bool:
    """Whether tasks go to a cluster."""
    return _client.get() is not None


def is_worker() -> bool:
    """Whether this code is running as a cluster's task."""
    return _is_worker.get()


def remote_map[T, R](function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    """The results in order. Tasks are taken only as fast as the workers finish them."""
    import cloudpickle

    client = _client.get()
    pending: deque[Any] = deque()
    try:
        for task in tasks:
            # As bytes, since Dask would search tuples and dataclasses for tasks of its own. The
            # scheduler keeps them, so a task outlives the worker that it was sent to.
            pending.append(client.submit(_run, cloudpickle.dumps((function, task)), pure=False))
            if len(pending) > 2 * _count_workers(client):
                yield _result(client, pending.popleft())
        while pending:
            yield _result(client, pending.popleft())
    finally:
        for future in pending:
            future.release()


def _run(call: bytes) -> Any:
    function, task = pickle.loads(call)
    with _is_worker.set(True):
        return function(task)


def _result(client: Any, future: Any) -> Any:
    from distributed import KilledWorker

    try:
        while not future.done():
            _count_workers(client)
            with suppress(TimeoutError):
                future.exception(timeout=1)
        return future.result()
    except KilledWorker as error:
        raise InputError(
            "A task killed every Dask worker that ran it, most likely for lack of memory. "
            "Give the workers a higher --memory-limit."
        ) from error
    except CancelledError as error:
        raise TryLaterError("The Dask scheduler went away during the work.") from error


def _count_workers(client: Any) -> int:
    """The number of workers, after a short wait if there is none."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        while not (threads := client.nthreads()) and time.monotonic() < deadline:
            time.sleep(0.2)
    except (OSError, RuntimeError, AttributeError) as error:  # a closed client has no `scheduler`
        raise TryLaterError("The Dask scheduler went away during the work.") from error
    if not threads:
        raise TryLaterError("The Dask cluster has no workers. Start some, or wait for the queue.")
    # liblinear's random numbers, and the loaded networks, belong to a whole process.
    if max(threads.values()) > 1:
        raise InputError("Start the Dask workers with --nthreads 1, and --nworkers for more.")
    return len(threads)
