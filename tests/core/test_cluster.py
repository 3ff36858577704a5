import os
import socket
import subprocess
import sys
import threading
import time

import pytest

from misinfo_cli.core import cluster
from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.workers import parallel_map
from misinfo_cli.hatecrime.synthetic import synthetic_study
from misinfo_cli.studies.synthetic import conspiracy_posts

pytestmark = pytest.mark.slow


@pytest.fixture
def dask(tmp_path):
    """A scheduler and two workers on loopback: the address, a client, and those processes."""
    distributed = pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def start(role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
        local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen([*command, *local], cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--host", address)]
    options = address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"
    processes += [start("worker", *options) for _ in range(2)]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_features_folds_and_the_grid_match_a_local_run(misinfo, dask, tmp_path, monkeypatch):
    address, client, _ = dask
    posts, crimes, searches = (tmp_path / f"{name}.csv" for name in ("posts", "crimes", "searches"))
    conspiracy_posts(authors=50).to_csv(posts, index=False)
    incidents, weekly = synthetic_study(0)
    incidents.to_csv(crimes, index=False)
    weekly.iloc[:, :2].to_csv(searches, index=False)
    for command in (
        ["conspiracy", "features", posts],
        ["conspiracy", "evaluate", posts, "--groups", "readability"],
        ["hatecrime", "test", crimes, searches, "--lags", "2"],
    ):
        count = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
        monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "remote"))
        remote = misinfo(*command, "--scheduler", address)
        monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "local"))
        assert remote.code == 0, remote.err
        assert remote.out == misinfo(*command).out
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > count


def test_a_worker_killed_midway_changes_nothing(misinfo, dask, tmp_path):
    address, client, (_, *workers) = dask
    conspiracy_posts().to_csv(tmp_path / "posts.csv", index=False)
    command = ["conspiracy", "evaluate", tmp_path / "posts.csv", "--groups", "readability"]
    command += ["--repeats", "4"]

    def kill_when_busy():
        for _ in range(1200):
            if sum(map(len, client.processing().values())) > 3:
                return workers[0].kill()
            time.sleep(0.05)
        return None

    (killer := threading.Thread(target=kill_when_busy)).start()
    remote = misinfo(*command, "--scheduler", address)
    killer.join()
    assert workers[0].poll() is not None
    assert remote.code == 0, remote.err
    assert remote.out == misinfo(*command).out
    with cluster.connected(address):
        assert list(parallel_map(abs, [-1, -2])) == [1, 2]


def leave_only(count, dask):
    _, client, (_, *workers) = dask
    for worker in workers[count:]:
        worker.kill()
    while len(client.nthreads()) > count:
        time.sleep(0.1)


def test_one_worker_does_the_work(dask):
    leave_only(1, dask)
    with cluster.connected(dask[0]):
        assert set(parallel_map(lambda _: os.getpid(), range(3))) == {dask[2][1].pid}


def test_no_worker_yet_is_try_again_later(misinfo, dask, save, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
    leave_only(0, dask)
    posts = save(conspiracy_posts(authors=4))
    result = misinfo("conspiracy", "features", posts, "--scheduler", dask[0])
    assert (result.code, "no workers" in result.err) == (75, True)


def test_losing_every_worker_ends_the_wait(dask, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
    with cluster.connected(dask[0]), pytest.raises(TryLaterError, match="no workers"):
        list(parallel_map(os._exit, [1]))


def test_losing_the_scheduler_ends_the_wait(dask, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 2)
    with pytest.raises(TryLaterError, match="went away"), cluster.connected(dask[0]):
        threading.Timer(1, dask[2][0].kill).start()
        list(parallel_map(time.sleep, [30]))


def test_a_task_that_keeps_killing_its_worker_is_reported():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as local,
        cluster.connected(local.scheduler_address),
        pytest.raises(InputError, match="killed every Dask worker"),
    ):
        list(parallel_map(os._exit, [1]))
