"""Have BART score the held-out authors' whole feeds, for a few phrases drawn at random.

python label_feeds.py DATA
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import add_shard, read_corpus, read_scores

from misinfo_cli.networks.zero_shot.exact import exact_logits
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--emotions", type=int, default=2)
    parser.add_argument("--idioms", type=int, default=2)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("misinfo_cli").setLevel(logging.INFO)

    posts = read_corpus(args.data)
    authors = set(posts["author"][read_scores("test")["post"]]) - {""}
    # As in `conspiracy`, reposts do not count.
    texts = posts["text"][posts["author"].isin(authors) & ~posts["text"].str.startswith("RT ")]
    random = np.random.default_rng(0)
    phrases = random.permutation(EMOTIONS)[: args.emotions].tolist()
    phrases += random.permutation(IDIOMS)[: args.idioms].tolist()
    logits = exact_logits(texts.tolist(), phrases, jobs=0)
    table = pd.DataFrame(logits, texts.index, pd.Index(phrases, name="phrase"))
    print(add_shard("feeds", table.stack().rename("logit").reset_index()))


if __name__ == "__main__":
    main()
