"""Compare a student with BART on the held-out posts, and print the tables of docs/student.md.

python measure.py DATA [student.onnx]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import read_corpus, read_scores
from scipy.special import expit, logit

from misinfo_cli.features import zero_shot
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS

FEED = 100
DRAWS = 200
TWO = "{:.2f}".format


def projected(student: pd.DataFrame, bart: pd.DataFrame, authors: np.ndarray) -> pd.Series:
    """The correlation that means of `FEED` posts would have, by the analysis of covariance."""

    def covariance(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
        one, other = first.groupby(authors), second.groupby(authors)
        means = (one.mean() - first.mean()) * (other.mean() - second.mean())
        rest = (first - one.transform("mean")) * (second - other.transform("mean"))
        within = rest.sum() / (len(first) - one.ngroups)
        return means.sum() / (one.ngroups - 1) - within * (one.ngroups / len(first) - 1 / FEED)

    variances = covariance(student, student) * covariance(bart, bart)
    return (covariance(student, bart) / variances.where(variances > 0) ** 0.5).clip(-1, 1)


def compare(student: pd.DataFrame, bart: pd.DataFrame, authors: np.ndarray) -> pd.DataFrame:
    """Each phrase's correlations. `authors` is empty where a post's author is unknown."""
    known = authors != ""
    ours, theirs, authors = student[known], bart[known], authors[known]
    columns = {
        "posts": student.corrwith(bart),
        "posts, logits": logit(student).corrwith(logit(bart)),
        "authors' means": ours.groupby(authors).mean().corrwith(theirs.groupby(authors).mean()),
        f"means of {FEED}, projected": projected(ours, theirs, authors),
    }
    return pd.DataFrame(columns)


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(np.where(table.index.isin(EMOTIONS), "emotions", "idioms")).mean()


def resample(authors: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Whole authors with replacement, each under a new name, and single posts likewise."""
    names, single = np.unique(authors[authors != ""]), np.flatnonzero(authors == "")
    feeds = [np.flatnonzero(authors == name) for name in random.choice(names, len(names))]
    renamed = [str(number) for number, feed in enumerate(feeds) for _ in feed]
    rows = np.concatenate([*feeds, random.choice(single, len(single))])
    return rows, np.array(renamed + [""] * len(single))


def markdown(table: pd.DataFrame) -> str:
    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n"


def both_scores(
    corpus: pd.DataFrame, part: str, student: Path | None
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """The student's and BART's scores of the posts and phrases in `part`, and the authors."""
    phrases = zero_shot.phrases_by_column(zero_shot.GROUPS)
    scores = read_scores(part).pivot_table("logit", "post", "phrase")
    posts, scored = corpus.loc[scores.index], [name for name in phrases.values() if name in scores]
    ours = zero_shot.score_posts(posts["text"].tolist(), groups=zero_shot.GROUPS, student=student)
    bart = expit(scores[scored]).reset_index(drop=True)
    return ours.rename(columns=phrases)[scored], bart, posts["author"].to_numpy()


def with_intervals(student: pd.DataFrame, bart: pd.DataFrame, authors: np.ndarray) -> pd.DataFrame:
    random, draws = np.random.default_rng(0), []
    for _ in range(DRAWS):
        rows, names = resample(authors, random)
        drawn = (side.iloc[rows].reset_index(drop=True) for side in (student, bart))
        draws.append(summarise(compare(*drawn, names)))
    table, spread = summarise(compare(student, bart, authors)), pd.concat(draws).groupby(level=0)
    low, high = spread.quantile(0.025).map(TWO), spread.quantile(0.975).map(TWO)
    return table.map("{:.3f}".format) + " (" + low + "–" + high + ")"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("student", type=Path, nargs="?")
    args = parser.parse_args()

    corpus = read_corpus(args.data)
    for part in ("test", "feeds"):
        student, bart, authors = both_scores(corpus, part, args.student)
        print(f"{part}: {len(authors)} posts, {len(set(authors) - {''})} authors\n")
        print(markdown(with_intervals(student, bart, authors)))
        table = compare(student, bart, authors)
        table["BART's mean"], table["student's mean"] = bart.mean(), student.mean()
        print(markdown(table.map(TWO)))


if __name__ == "__main__":
    main()
