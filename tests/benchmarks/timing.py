"""What a shell command costs as a whole process, from a cold cache."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
#: Where the resumable benchmarks keep their work. Delete it to start afresh.
RESULTS = ROOT / "build" / "benchmarks"

# A child starts with its parent's peak memory, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1], shell=True, check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


@dataclass(frozen=True, order=True)
class Cost:
    """`mebibytes` is the peak of the largest single process, as Linux counts it."""

    wall: float
    cpu: float
    mebibytes: float

    def __str__(self):
        return f"{self.wall:.1f} s, {self.mebibytes:,.0f} MiB"


def measure(command, folder=None):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    modules = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PATH": path, "MISINFO_CACHE": cache, "PYTHONPATH": modules}
        program = [sys.executable, "-c", _MEASURE, command]
        done = subprocess.run(program, env=environment, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def row(*cells):
    """Print a row of a Markdown table, and return it."""
    print(line := f"| {' | '.join(map(str, cells))} |\n", end="", flush=True)
    return line
