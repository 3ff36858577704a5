"""`estimate` on held-out collections of known shares: its error, and how often its intervals cover.

python -m tests.benchmarks.shares [CORPUS...]

Each corpus is split three times by account. A collection is whole accounts of the held-out quarter,
drawn until each class has its share; a bias that a split's model has is shared by all its draws.
"""

import logging
import sys

import numpy as np
import pandas as pd

from misinfo_cli import api
from misinfo_cli.engine.model.shares import correct_for_abstention, estimate_share, held_out_scores
from misinfo_cli.engine.model.summary import accounts
from misinfo_cli.engine.model.verdicts import Decision
from tests.benchmarks.corpora import trained
from tests.benchmarks.timing import row

NAMES = ["constraint", "pan24-en", "pan24-es", "weibo21", "pheme", "psycomark", "acti", "youtube"]
NAMES += ["fakedes", "troll-posts"]
SHARES, SPLITS, DRAWS = (0.02, 0.05, 0.1, 0.2, 0.4), 3, 20


def trials(name, seed):
    """The error of the estimate and of counting verdicts, and whether the interval covers."""
    model, held = trained(name, seed)
    submodel, random = model.submodels["all"], np.random.default_rng(seed)
    units = api.predict(model.study, model, held, keep=["user", "label"], jobs=1)
    units["account"], positive = accounts(units), units["label"] == model.labels[1]
    rates = held_out_scores(submodel, Decision(), 1)
    for share in np.repeat(SHARES, DRAWS):
        size = int(0.8 * min(positive.sum() / share, (~positive).sum() / (1 - share)))
        order = units["account"].map({key: random.random() for key in units["account"]})
        shuffled, count = units.iloc[np.argsort(order)], round(share * size)
        drawn = pd.concat([shuffled.loc[positive][:count], shuffled.loc[~positive][: size - count]])
        judged, truth = drawn.dropna(subset="probability"), count / size
        found, low, high = correct_for_abstention(estimate_share(judged, *rates), submodel, 1)
        counted = (judged["prediction"] == model.labels[1]).mean()
        yield abs(found - truth), abs(counted - truth), low <= truth <= high, high - low


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    row("corpus", "error of `estimate`", "of counting verdicts", "covered", "width")
    row(*["---"] * 5)
    for name in sys.argv[1:] or NAMES:
        means = 100 * np.nanmean([each for s in range(SPLITS) for each in trials(name, s)], axis=0)
        row(name, f"{means[0]:.1f}", f"{means[1]:.1f}", f"{means[2]:.0f}%", f"{means[3]:.1f}")
