"""`make bench`: the timed comparisons, one after another. Run it on a quiet machine."""

import subprocess
import sys
from importlib.util import find_spec

from tests.benchmarks.timing import DATA

RUNS = [["commands"], ["waiting"], ["scale"], ["zero_shot", DATA / "pool" / "tweeteval.csv.gz"]]

if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the real data in {DATA}.")
    if find_spec("en_core_web_sm"):
        RUNS.append(["tagger", DATA / "tweebank"])
    else:
        print("en_core_web_sm is not installed, so nothing is compared with it.")
    for name, *arguments in RUNS:
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *arguments], check=True)
