"""Correlate the five domains with PAN 2015's self-assessments: python measure.py TRAINING.zip"""

import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from misinfo_cli.features.personality import percentiles, score_posts
from misinfo_cli.io.posts.table import read_posts

# In the truth files' order. PAN's "stable" is neuroticism reversed.
SIGNS = {"extraversion": 1, "neuroticism": -1, "agreeableness": 1}
SIGNS |= {"conscientiousness": 1, "openness": 1}


def read_truth(corpus: Path) -> pd.DataFrame:
    with zipfile.ZipFile(corpus) as archive:
        files = [archive.read(name) for name in archive.namelist() if name.endswith("/truth.txt")]
    rows = [line.split(":::") for file in files for line in file.decode().split()]
    return pd.DataFrame(rows, columns=["user", "gender", "age", *SIGNS]).set_index("user")


def measure(corpus: Path) -> pd.DataFrame:
    """Pearson's r with its 95% interval. Authors with the same truth row are one person."""
    posts = pd.concat(read_posts(corpus), ignore_index=True)
    scores = score_posts(posts["text"].tolist(), posts["lang"].tolist(), jobs=0)
    langs = posts.groupby("user")["lang"].first()
    ranks = percentiles(scores.groupby(posts["user"]).mean(), langs.tolist())
    truth = read_truth(corpus)
    rows = []
    for language, authors in ranks.join(truth).groupby(langs):
        people = authors.groupby(list(truth.columns), as_index=False).mean()
        for domain, sign in SIGNS.items():
            found = pearsonr(people[f"big5_{domain}"], sign * people[domain].astype(float))
            interval = np.array(found.confidence_interval())
            rows.append((language, domain, len(authors), len(people), found.statistic, *interval))
    return pd.DataFrame(rows, columns=["lang", "domain", "authors", "people", "r", "low", "high"])


if __name__ == "__main__":
    print(measure(Path(sys.argv[1])).to_string(index=False, float_format="{:.2f}".format))
