"""Which of the conspiracy paper's emotions and idioms mark conspiracy posts: each one's own AUC.

python -m tests.benchmarks.idioms
"""

import pandas as pd
from sklearn.metrics import roc_auc_score

from misinfo_cli import api
from tests.benchmarks.corpora import CORPORA

NAMES, POSTS = ("pan24-en", "psycomark", "youtube"), 1500


def aucs(name):
    posts = CORPORA[name].posts().sample(frac=1, random_state=0)[:POSTS]
    table = api.features("conspiracy", posts, per_post=True, groups="emotions,idioms", jobs=1)
    scores = table.filter(regex="^(emotion|idiom)_").dropna()
    truth = table["label"][scores.index] == "conspiracy"
    return scores.apply(lambda column: roc_auc_score(truth, column))


if __name__ == "__main__":
    found = pd.DataFrame({name: aucs(name) for name in NAMES})
    print(found.assign(least=found.min(axis=1)).sort_values("least").round(2).to_string())
