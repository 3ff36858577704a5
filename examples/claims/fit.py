"""Fit the weights in `misinfo_cli/explore/claims/scoring.py`, and print them.

python examples/claims/fit.py DATA [ENCODER...]

DATA has `checkthat/claims.csv.gz` and `checkthat/train.csv.gz` (CheckThat! 2020 task 2), and
`pool/tweeteval.csv.gz` for everyday tweets. The development tweets are not read.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from misinfo_cli.explore.claims import scoring
from misinfo_cli.explore.claims.index import index_claims
from misinfo_cli.explore.claims.prose import prose
from misinfo_cli.explore.claims.reading import read_claims
from misinfo_cli.explore.claims.search import CALIBRATED, Searcher
from misinfo_cli.explore.claims.terms import TermVectors
from misinfo_cli.networks.encoders import hub

#: The corpus quotes each tweet with its author and date, which an export's text does not have.
SIGNATURE = re.compile(r"\s*[—–-] [^—]*\(@\w+\) \w+ \d+, \d{4}\s*$")
EVERYDAY = 3000
LISTS_A_TWEET = 6
#: What a tweet about an unlisted claim weighs. Half of those lists are made to be as confusing as
#: can be, and some hold a claim that the tweet is about after all.
UNLISTED_WEIGHT = 0.4
#: What an everyday tweet weighs: most of any collection is about none of the claims.
EVERYDAY_WEIGHT = 3


def main(data, encoders):
    claims = read_claims(data / "checkthat" / "claims.csv.gz")
    tweets = pd.read_csv(data / "checkthat" / "train.csv.gz", dtype=str)
    gold = pd.Index(claims.table["claim_id"]).get_indexer(tweets["claim_ids"].str.split().str[0])
    texts = [*tweets["text"], *tweets["text"].str.replace(SIGNATURE, "", regex=True)]
    pool = pd.read_csv(data / "pool" / "tweeteval.csv.gz")
    texts += pool["text"].sample(EVERYDAY, random_state=1).tolist()
    for encoder in encoders:
        searcher = Searcher.of(*index_claims(claims), encoder)
        print(encoder, fit(searcher, [prose(text) for text in texts], np.tile(gold, 2)), sep="\n")


def fit(searcher, texts, gold):
    """`gold` has the first texts' claims; the others are everyday tweets."""
    found = searcher.read(texts, ["en"] * len(texts))
    firsts = np.searchsorted(found.posts, range(len(texts)))
    texts, vectors = [found.texts[row] for row in firsts], found.vectors[firsts]
    cosines = vectors @ searcher.vectors.T
    words = shared_words(searcher, texts)
    ratio = ranking_ratio(cosines, words, gold, searcher.index.size)

    lists = [simulate(cosines + ratio * words, gold, searcher)]
    if searcher.encoder == hub.MULTILINGUAL_MODEL:
        words = shared_words(searcher, [names_alone(text) for text in texts])
        lists.append(simulate(cosines + ratio * words, gold, searcher).assign(foreign=1))
    table = pd.concat(lists)
    lengths = TermVectors.of(texts, ["en"] * len(texts)).log_lengths()[table["tweet"]]
    # The rivals' soft maximum depends on the scale that is being fitted.
    meaning = 15.0
    others = np.stack(table["rivals"])
    for _ in range(8):
        level = np.log1p(np.exp(meaning * others).sum(axis=1))
        features = np.column_stack([table["own"], level, table["foreign"], lengths])
        model = LogisticRegression(alpha=0.001, max_iter=500)
        model.fit(features, table["right"], table["weight"])
        (meaning, rivals, foreign, length), bias = model.coef_[0], model.intercept_[0]
    # The offset is added to the rivals' blends too.
    foreign /= 1 + rivals
    fitted = meaning, meaning * ratio, foreign, -rivals, length, bias, searcher.unrelated()
    return scoring.Weights(*(round(float(value), 3) for value in fitted))


def shared_words(searcher, texts):
    weights = replace(searcher.weights, meaning=0, words=1, foreign=0)
    terms = TermVectors.of(texts, ["en"] * len(texts)).over(searcher.index.terms)
    zeros = np.zeros((len(texts), searcher.vectors.shape[1]), np.float32)
    return replace(searcher, weights=weights).blend(zeros, terms, np.array(["en"] * len(texts)))


def names_alone(text):
    """What a translation would leave of a text's words: roughly, its names and numbers."""
    return " a ".join(re.findall(r"(?<=[\w,] )(?:[A-Z][a-z]+|\d+)\b", text))


def ranking_ratio(cosines, words, gold, size):
    """The words' weight beside the cosine's that best picks the right claim among the 50 best."""
    rough = (cosines + words / 40)[: len(gold), :size]
    rough[range(len(gold)), gold] = np.inf
    best = scoring.best_columns(rough, 50)
    features = np.stack([np.take_along_axis(x[: len(gold)], best, 1) for x in (cosines, words)], 2)

    def loss(weights):
        return -special.log_softmax(features @ weights, axis=1)[:, 0].mean()

    meaning, word = optimize.minimize(loss, [10, 0.1]).x
    return np.float32(word / meaning)


def simulate(blends, gold, searcher):
    """A row for each tweet and list: the best claim's blend, its rivals', and if it is right.

    Lists have from 1 claim to all. A tweet with a claim meets each list with and without it, and
    half of its lists are drawn from the claims nearest to its own.
    """
    random, size, vectors = np.random.default_rng(0), searcher.index.size, searcher.vectors
    same, rows = searcher.weights.same_claim, []

    def add(tweet, listed, right, weight):
        best = listed[np.argsort(-blends[tweet, listed], kind="stable")[: scoring.RIVALS]]
        others = np.append(best, range(size, len(vectors)))
        rivals = np.full(scoring.RIVALS + len(vectors) - size, -np.inf)
        is_rival = vectors[others] @ vectors[best[0]] <= same
        rivals[: len(others)] = np.where(is_rival, blends[tweet, others], -np.inf)
        rows.append((tweet, blends[tweet, best[0]], rivals, best[0] == right, weight, 0))

    def length(most):
        return int(np.exp(random.uniform(0, np.log(most))))

    for tweet, claim in enumerate(gold):
        alike = vectors[:size] @ vectors[claim]
        nearest = np.argsort(-alike)[(alike > same).sum() :]
        for number in range(LISTS_A_TWEET):
            count = length(len(nearest))
            among = nearest[: max(3 * count, 30)] if number % 2 else nearest
            listed = random.choice(among, count, replace=False)
            add(tweet, listed, -1, UNLISTED_WEIGHT)
            add(tweet, np.append(claim, listed[1:]), claim, 1)
    for tweet in range(len(gold), len(blends)):
        for _ in range(LISTS_A_TWEET // 2):
            add(tweet, random.choice(size, length(size), replace=False), -1, EVERYDAY_WEIGHT)
    return pd.DataFrame(rows, columns=["tweet", "own", "rivals", "right", "weight", "foreign"])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(CALIBRATED))
