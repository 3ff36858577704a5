"""Labels that `sample` chose against random ones, where the class is 5% of the collection.

python -m tests.benchmarks.labelling [REPEATS [CORPUS...]]

A batch of 100, then four of 50. Each figure is a mean over REPEATS collections. The AUC is on a
held-out quarter, and the last two columns show whether chosen labels bend what a model says.
"""

import logging
import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from misinfo_cli import api
from misinfo_cli.engine.data.classes import is_positive
from tests.benchmarks.corpora import CORPORA, split
from tests.benchmarks.timing import row

NAMES = ["constraint", "pheme", "weibo21", "pan24-en"]
SHARE, BATCHES = 0.05, (100, 50, 50, 50, 50)


def trial(name, seed):
    posts = CORPORA[name].posts()
    known, held = split(posts.assign(id=posts.index.astype(str)), seed=seed)
    rare, truth = known["label"].map(is_positive), held["label"].map(is_positive)
    thinned = known[rare].sample(round((~rare).sum() * SHARE / (1 - SHARE)), random_state=seed)
    labels = pd.concat([thinned, known[~rare]]).set_index("id")
    collection = labels.drop(columns="label").reset_index()

    def filled(n, sheets=None, **options):
        sheet = api.sample("hkfake", collection, n, labels=sheets, seed=seed, jobs=1, **options)
        return sheet.assign(label=sheet["id"].map(labels["label"]))

    def probabilities(sheets):
        reading = api.Reading(labels=sheets)
        model = api.train("hkfake", collection, method="ngrams", reading=reading, jobs=1)
        return api.predict("hkfake", model, held, judge_all=True, jobs=1)["probability"].to_numpy()

    sheets = []
    for n in BATCHES:
        sheets.append(filled(n, sheets or None))
    chosen = pd.concat(sheets)
    found = [
        probabilities(each) for each in (sheets, filled(300, random=True), filled(900, random=True))
    ]
    means = [
        SHARE * scores[truth].mean() + (1 - SHARE) * scores[~truth].mean()
        for scores in (found[0], probabilities(chosen.drop(columns="chosen")))
    ]
    aucs = [roc_auc_score(truth, np.nan_to_num(scores)) for scores in found]
    return *aucs, chosen["label"].map(is_positive).sum(), *means


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    means = "mean probability (true: 0.05)", "the same, ignoring `chosen`"
    row("corpus", "300 chosen", "300 random", "900 random", "positives found", *means)
    row(*["---"] * 7)
    repeats, *names = sys.argv[1:] or [3]
    for name in names or NAMES:
        *aucs, positives, own, naive = np.mean(
            [trial(name, s) for s in range(int(repeats))], axis=0
        )
        row(name, *(f"{auc:.3f}" for auc in aucs), f"{positives:.0f}", f"{own:.3f}", f"{naive:.3f}")
