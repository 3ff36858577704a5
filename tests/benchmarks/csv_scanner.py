"""`io/grid.py` beside `pyarrow.csv`, in the job that it is there for: the hashtag filter.

python -m tests.benchmarks.csv_scanner [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
from pyarrow import csv

from misinfo_cli.api import filter_posts
from misinfo_cli.io.tables.delimited import BLOCK_BYTES
from tests.benchmarks.takedown import SEEDS, write_takedown


def by_arrow(source, expect, options):
    """With no check of quotes, no line numbers and no care for a header that comes again."""
    names = source.head(4096).decode(errors="ignore").partition("\n")[0].replace('"', "").split(",")
    batches = csv.open_csv(
        source.name,
        csv.ReadOptions(block_size=BLOCK_BYTES),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return (batch.to_pandas() for batch in batches)


def seconds(path):
    start = time.process_time()
    kept = len(filter_posts(path, SEEDS).posts)
    return time.process_time() - start, kept


def main(rows):
    with tempfile.TemporaryDirectory() as name:
        write_takedown(path := Path(name, "in.csv"), rows)
        ours, kept = min(seconds(path) for _ in range(2))
        with patch("misinfo_cli.io.tables.delimited.read_frames", by_arrow):
            theirs, same = min(seconds(path) for _ in range(2))
    assert kept == same, "the two keep different tweets"
    print(f"CPU seconds: the scanner {ours:.2f}, pyarrow.csv {theirs:.2f}: {theirs / ours:.1f}×")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
