"""The default, the n-grams, the paper's method and the plain SVM on every labelled corpus.

python -m tests.benchmarks.accuracy [CORPUS...] [--methods M,...] [--results DIR] [--jobs N]

All are scored on the same five grouped folds (two repeats for authors). A result that is already
in DIR is not computed again. CPU seconds are of the whole evaluation, with a cold cache.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli import api
from misinfo_cli.learn.metrics import paired_difference
from misinfo_cli.studies import find_study
from tests.benchmarks.corpora import CORPORA
from tests.benchmarks.plain_studies import plain_svm
from tests.benchmarks.timing import RESULTS, measure, row

METHODS = ("ngrams", "plain", "stack", "paper")


def run_method(name, method, folder, jobs):
    """Write each held-out verdict. The n-grams' run also writes the folds for the plain SVM."""
    corpus, folds = CORPORA[name], folder / f"{name}.folds.json"
    if method == "plain":
        design = json.loads(folds.read_text())
        units, tables = pd.DataFrame(design["units"]), []
        for train, test in design["splits"]:
            svm = plain_svm(corpus.lang).fit(units["text"][train], units["target"][train])
            tables.append(units.iloc[test].assign(verdict=svm.predict(units["text"][test])))
        tested = pd.concat(tables)
    else:
        authors = corpus.study == "pan-profile" or name == "troll-feeds"
        own = find_study(corpus.study).feature_method if method == "paper" else method
        options = {"methods": own, "repeats": 2 if authors else 1, "jobs": jobs}
        [outcome] = api.evaluate(corpus.study, corpus.posts(), **options).outcomes
        design, data = outcome.design, outcome.design.data
        tested = outcome.tested.assign(group=design.groups[outcome.tested["row"]])
        if method == "ngrams":
            posts = corpus.posts()
            feeds = posts.groupby("user")["text"].agg("\n".join)  # whole, as a user would join them
            texts = feeds[data.column("id")].tolist() if authors else data.units.texts
            units = data.units.table[["position", "target"]].assign(text=texts, group=design.groups)
            splits = [[train.tolist(), test.tolist()] for train, test in design.splits]
            folds.write_text(json.dumps({"units": units.to_dict("list"), "splits": splits}))
    tested[["position", "group", "target", "verdict"]].to_csv(folder / f"{name}.{method}.csv")


def print_table(names, folder):
    from sklearn.metrics import matthews_corrcoef

    row("corpus", "units", "plain SVM", "paper", "`ngrams`", "default", "default − plain", "CPU s")
    row(*["---"] * 8)
    for name in names:
        done = [method for method in METHODS if (folder / f"{name}.{method}.seconds").exists()]
        tables = {method: pd.read_csv(folder / f"{name}.{method}.csv") for method in done}
        cells, seconds, hits = {}, {}, {}
        for method, table in tables.items():
            hits[method] = (table["verdict"] == table["target"]).groupby(table["position"]).mean()
            mcc = matthews_corrcoef(table["target"], table["verdict"])
            cells[method] = f"{hits[method].mean():.3f} / {mcc:.3f}"
            seconds[method] = f"{float((folder / f'{name}.{method}.seconds').read_text()):.0f}"
        gain = "–"
        if {"stack", "plain"} <= set(done):
            gains = (hits["stack"] - hits["plain"]).dropna()
            groups = tables["plain"].groupby("position")["group"].first()[gains.index]
            found = 100 * np.array(
                [*paired_difference(gains.to_numpy(), groups.to_numpy()).values()]
            )
            gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(*found)
        order = ("plain", "paper", "ngrams", "stack")
        times = " / ".join(seconds.get(method, "–") for method in order)
        units = f"{len(hits['ngrams']):,}" if hits else "–"
        row(name, units, *(cells.get(method, "–") for method in order), gain, times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("corpora", nargs="*", default=list(CORPORA))
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--results", type=Path, default=RESULTS / "accuracy")
    parser.add_argument("--jobs", type=int, default=0)
    parser.add_argument("--here", action="store_true", help="run one method in this process")
    given = parser.parse_args()
    if given.here:
        sys.exit(run_method(given.corpora[0], given.methods, given.results, given.jobs))
    given.results.mkdir(parents=True, exist_ok=True)
    for name in given.corpora:
        for method in filter(None, given.methods.split(",")):
            # The papers' features are for English, and the stylometry's for Spanish too.
            fits = CORPORA[name].lang == "en" or CORPORA[name].study == "pan-profile"
            record = given.results / f"{name}.{method}.seconds"
            if not record.exists() and (fits or method != "paper"):
                options = f"--methods {method} --results {given.results} --jobs {given.jobs}"
                cost = measure(f"python -m tests.benchmarks.accuracy {name} {options} --here")
                record.write_text(str(cost.cpu))
    print_table(given.corpora, given.results)
