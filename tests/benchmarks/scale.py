"""Ten times the posts: real tweets, dealt in random order to made-up authors with 100 each.

    python -m tests.benchmarks.scale [COMMAND...]

A COMMAND, such as "hkfake features", takes the place of the usual ones.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.timing import DATA, measure, row

COUNTS = (100_000, 1_000_000)
COMMANDS = ["pan-profile features --groups style", "pan-profile predict ngrams.model --judge-all"]


def main(folder, commands):
    texts = pd.read_csv(DATA / "pool" / "tweeteval.csv.gz")["text"]
    training = DATA / "pan20/training.zip"
    measure(f"misinfo pan-profile train {training} --method ngrams -o ngrams.model -q", folder)
    for count in COUNTS:
        users = np.random.default_rng(0).permutation(count) // 100
        posts = {"id": range(count), "user": users, "lang": "en", "text": np.resize(texts, count)}
        pd.DataFrame(posts).to_csv(folder / f"{count}.csv", index=False)
    for command in commands:
        row(command, *(measure(f"misinfo {command} {count}.csv -q", folder) for count in COUNTS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or COMMANDS)
