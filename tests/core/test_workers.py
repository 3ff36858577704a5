import os
import subprocess
import sys
import time

import psutil
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import tracker
from misinfo_cli.core.workers import isolated_map, parallel_map


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("mapper", [parallel_map, isolated_map])
def test_results_come_in_the_tasks_order(mapper, jobs):
    def slow_first(number):
        time.sleep(0.1 * (number == 0))
        return number * 2

    assert list(mapper(slow_first, range(9), jobs=jobs)) == list(range(0, 18, 2))


def test_isolated_tasks_never_run_here_and_their_workers_last():
    first, second = (set(isolated_map(lambda _: os.getpid(), [0, 1])) for _ in range(2))
    assert first == second != {os.getpid()}


def test_a_tasks_error_reaches_the_caller_and_the_pool_recovers():
    def refuse(_):
        raise InputError("no")

    with pytest.raises(InputError, match="no"):
        list(isolated_map(refuse, range(5)))
    assert list(isolated_map(abs, [-1])) == [1]


def test_progress_goes_to_the_tracker():
    seen = []

    def show(items, description, total):
        seen.append((description, total))
        return iter(items)

    before = tracker.set(show)
    assert list(parallel_map(abs, [-1, -2], description="Folds")) == [1, 2]
    tracker.reset(before)
    assert seen == [("Folds", 2)]


def test_torch_and_lightgbm_never_share_a_process():
    script = """
import sys
from misinfo_cli import api
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.studies.synthetic import conspiracy_posts
from misinfo_cli.networks.encoders.torch_models import device_name
api.train(api.CONSPIRACY, conspiracy_posts(authors=10, posts=10), method="paper", jobs=1)
loaded = lambda _: [name in sys.modules for name in ("torch", "lightgbm")]
print(*isolated_map(loaded, [0]))  # the tagger needs neither
list(isolated_map(device_name, [0]))
print(loaded(0), *isolated_map(loaded, [0]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[False, False]\n[False, True] [True, False]", done.stderr


@pytest.mark.parametrize("mapper", [parallel_map, isolated_map])
def test_a_killed_worker_says_to_lower_jobs(mapper):
    with pytest.raises(InputError, match="Lower `jobs=`"):
        list(mapper(lambda _: psutil.Process().kill(), [0, 1], jobs=2))


def test_a_worker_whose_parent_died_as_it_started_leaves():
    (parent := subprocess.Popen([sys.executable, "-c", ""])).wait()
    script = (
        f"import time, misinfo_cli.core.workers as w; w._start_worker({parent.pid}); time.sleep(20)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 1


def test_loky_still_has_the_limit_that_we_lift():
    from joblib.externals.loky import process_executor

    assert process_executor._MAX_MEMORY_LEAK_SIZE > 0
