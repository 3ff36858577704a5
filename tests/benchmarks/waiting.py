"""Help, and a verdict on one author with each default model: the quickest of three runs."""

import tempfile
from pathlib import Path

import pandas as pd

from misinfo_cli.io.posts import read_posts
from tests.benchmarks.timing import DATA, measure, row

MODELS = [("pan-profile", "ngrams")]
MODELS += [(study, "stack") for study in ("pan-profile", "conspiracy", "hkfake")]


def main(folder):
    def quickest(command):
        return min(measure(command, folder) for _ in range(3))

    for command in ("misinfo conspiracy --help", "python -c 'import pandas'"):
        row(command, f"{quickest(command).wall:.2f} s")
    posts = pd.concat(read_posts(DATA / "pan20/training.zip")).query("lang == 'en'")
    posts[:3000].to_csv(folder / "training.csv", index=False)
    posts[-100:].drop(columns="lang").to_csv(folder / "one.csv", index=False)
    for study, method in MODELS:
        measure(f"misinfo {study} train training.csv --method {method} -o m -q", folder)
        row(f"{study} predict, {method}", quickest(f"misinfo {study} predict m one.csv -q"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
