"""`hkfake filter` at the paper's size, beside chunked pandas that keeps the same tweets.

python -m tests.benchmarks.filter [ROWS]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.benchmarks.takedown import SEEDS, write_takedown
from tests.benchmarks.timing import measure

PLAIN = "from tests.benchmarks.plain_posts import *; filter_posts('in.csv', 'b.csv')"


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_takedown(folder / "in.csv", rows)
        (folder / "seeds.txt").write_text("\n".join(SEEDS), encoding="utf-8")
        ours = measure("misinfo hkfake filter in.csv --seeds seeds.txt -o a.csv -q", folder)
        theirs = measure(f'python -c "{PLAIN}"', folder)
        kept = [pd.read_csv(folder / file, dtype=str).iloc[:, 0] for file in ("a.csv", "b.csv")]
        assert kept[0].tolist() == kept[1].tolist(), "the two keep different tweets"
    print(f"misinfo {ours}; pandas {theirs}")
    print(f"ratio {theirs.wall / ours.wall:.1f}, and {theirs.cpu / ours.cpu:.1f} in CPU time")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 13_856_454)
