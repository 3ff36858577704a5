"""Rebuild the bundled token frequencies of everyday tweets.

python examples/everyday/build.py TWEETEVAL.csv.gz

The table has `task` and `text`. Every fifth tweet is left out, so that the familiarity check can be
measured on tweets that it has not seen. Only hashes of tokens that occur three times are kept.
"""

import sys

import numpy as np
import pandas as pd

from misinfo_cli.text.entities import unescape
from misinfo_cli.text.everyday import CASUAL_TOPICS, FREQUENCIES, count_tokens

tweets = pd.read_csv(sys.argv[1], keep_default_na=False)
tweets = tweets[tweets.index % 5 > 0]
numbers, topics = pd.factorize(tweets["task"])
counts = count_tokens(tweets["text"].map(unescape).tolist(), numbers, len(topics))
table = pd.DataFrame(counts.matrix.toarray().T.astype(np.int32), columns=topics)
table["all"] = table.sum(axis=1)
common = (table["all"] >= 3).to_numpy()
arrays = {name: table[name].to_numpy()[common] for name in (*CASUAL_TOPICS, "all")}
np.savez_compressed(FREQUENCIES, keys=counts.keys[common], **arrays)
print(f"{common.sum():,} tokens of {len(tweets):,} tweets")
