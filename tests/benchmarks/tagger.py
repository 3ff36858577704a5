"""The bundled tagger beside en_core_web_sm on Tweebank: accuracy, and speed on one core.

    python tests/benchmarks/tagger.py TWEEBANK_FOLDER [--baseline en_core_web_sm]

The folder holds `dev.conllu` and `dev.ner.bio`. The baseline's accuracy is measured twice: on the
tweets as they are, and on the masked text that the bundled tagger reads.
"""

import argparse
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import spacy
from spacy.tokens import Doc
from spacy.training.iob_utils import iob_to_biluo, tags_to_entities
from threadpoolctl import threadpool_limits

from misinfo_cli.features.linguistic import GROUPS, describe_tagged
from misinfo_cli.networks.tagger.tagging import batches, load_tagger, tag_posts
from misinfo_cli.text.canonical import EMOJI, STAND_INS, canonical_text, tagger_input

COUNTED = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
# Tweebank has CoNLL's four kinds of entity, and no dates or amounts.
ENTITY_KINDS = {
    "PERSON": "PER",
    "ORG": "ORG",
    "MISC": "MISC",
    **dict.fromkeys(("GPE", "LOC", "FAC"), "LOC"),
    **dict.fromkeys(("NORP", "EVENT", "PRODUCT", "WORK_OF_ART", "LAW", "LANGUAGE"), "MISC"),
}
ROUNDS = 3


@dataclass
class Tweet:
    text: str
    words: list[str] = field(default_factory=list)
    pos: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)


def restore_links(text):
    """Tweebank writes URL123 for a link."""
    return re.sub(r"URL(\d+)", r"https://t.co/\1", text)


def masked(text):
    return tagger_input(canonical_text(text))


def read_tweets(path):
    tweets = []
    for line in restore_links(path.read_text(encoding="utf-8")).split("\n"):
        if line.startswith("# text = "):
            tweets.append(Tweet(line.removeprefix("# text = ")))
        elif re.match(r"\d+\t", line):
            number, word, _lemma, pos, _tag, _features, head, *_ = line.split("\t")
            tweets[-1].words.append(word)
            tweets[-1].pos.append(pos)
            tweets[-1].heads.append((int(head) or int(number)) - 1)
    return tweets


def read_entities(path):
    """Each tweet's words, and its entities as (kind, first word, last word)."""
    blocks = restore_links(path.read_text(encoding="utf-8")).strip().split("\n\n")[1:]
    tweets = [[line.split("\t") for line in block.split("\n")] for block in blocks]
    return [
        ([row[0] for row in rows], set(tags_to_entities(iob_to_biluo([row[-1] for row in rows]))))
        for rows in tweets
    ]


def annotate_words(nlp, spell, tweets):
    """Keep Tweebank's tokens, so that labels can be compared one to one."""
    return list(nlp.pipe(Doc(nlp.vocab, [spell(w) or w for w in words]) for words in tweets))


def is_ordinary(word):
    return word != "RT" and masked(word) not in STAND_INS.values() and not EMOJI.match(word)


def accuracy(nlp, spell, tweets, entities):
    docs = annotate_words(nlp, spell, [tweet.words for tweet in tweets])
    tokens = pd.DataFrame(
        (token.pos_ == pos, token.head.i == head, is_ordinary(word), pos != "PUNCT")
        for doc, tweet in zip(docs, tweets, strict=True)
        for token, word, pos, head in zip(doc, tweet.words, tweet.pos, tweet.heads, strict=True)
    ).set_axis(["pos", "head", "ordinary", "word"], axis=1)
    found = [
        {(ENTITY_KINDS[e.label_], e.start, e.end - 1) for e in doc.ents if e.label_ in ENTITY_KINDS}
        for doc in annotate_words(nlp, spell, [words for words, _ in entities])
    ]
    truth = [spans for _, spans in entities]
    right = sum(len(ours & theirs) for ours, theirs in zip(found, truth, strict=True))
    tagged = [[t.pos_ for t in doc] for doc in nlp.pipe(spell(tweet.text) for tweet in tweets)]
    correlations = {
        f"count of {pos}, r": np.corrcoef(
            [tags.count(pos) for tags in tagged], [tweet.pos.count(pos) for tweet in tweets]
        )[0, 1]
        for pos in COUNTED
    }
    return {
        "part of speech, all tokens": tokens["pos"].mean(),
        "part of speech, ordinary tokens": tokens["pos"][tokens["ordinary"]].mean(),
        "head, ordinary words": tokens["head"][tokens["ordinary"] & tokens["word"]].mean(),
        "entities, F1": 2 * right / (sum(map(len, found)) + sum(map(len, truth))),
        **correlations,
        "the five counts, mean r": np.mean(list(correlations.values())),
    }


def tweets_per_second(jobs, texts):
    """The best of a few rounds, taken in turn so that a busy spell slows every side."""
    best = dict.fromkeys(jobs, 0.0)
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.process_time()
            job(texts)
            best[name] = max(best[name], len(texts) / (time.process_time() - start))
    return pd.Series(best)


def all_features(texts):
    return [describe_tagged(tag_posts(batch), list(GROUPS)) for batch in batches(texts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweebank", type=Path)
    parser.add_argument("--baseline", default="en_core_web_sm", help="its name or folder")
    args = parser.parse_args()
    tweets = read_tweets(args.tweebank / "dev.conllu")
    entities = read_entities(args.tweebank / "dev.ner.bio")
    stock, trimmed = spacy.load(args.baseline), load_tagger(args.baseline)
    sides = {
        "bundled": (load_tagger(), masked),
        "baseline": (stock, str),
        "baseline, masked": (trimmed, masked),
    }
    jobs = {
        "baseline": lambda texts: list(stock.pipe(texts)),
        "baseline, no lemmas": lambda texts: list(stock.pipe(texts, disable=["lemmatizer"])),
        "bundled": lambda texts: [tag_posts(batch) for batch in batches(texts)],
        "bundled, 72 features": all_features,
    }
    with threadpool_limits(1):
        scores = {name: accuracy(*side, tweets, entities) for name, side in sides.items()}
        speed = tweets_per_second(jobs, [tweet.text for tweet in tweets])
    print(f"{len(tweets)} tweets\n\n{pd.DataFrame(scores).round(3).to_string()}\n")
    table = {"tweets a second": speed.round(), "ms a tweet": 1000 / speed}
    print(pd.DataFrame({**table, "ratio": speed / speed["baseline"]}).round(2).to_string())


if __name__ == "__main__":
    main()
