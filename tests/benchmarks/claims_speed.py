"""`posts match` beside sentence-transformers' `semantic_search`, each a process on one core.

python -m tests.benchmarks.claims_speed [POSTS]

It needs `pip install sentence-transformers`. Both sides start with the claims' embeddings at hand.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.networks.encoders import hub
from tests.benchmarks.timing import DATA, measure, row

CLAIMS = DATA / "checkthat" / "claims.csv.gz"
PLAIN = f"""
import numpy as np, pandas as pd
from sentence_transformers import SentenceTransformer, util
posts = pd.read_csv('posts.csv')
vectors = SentenceTransformer('{hub.ENCODER_MODEL}').encode(posts['text'].tolist())
hits = util.semantic_search(vectors, np.load('claims.npy'), top_k=1)
pd.DataFrame([found[0] for found in hits]).to_csv('theirs.csv')
"""


def main(count):
    names = ("pool/tweeteval", "trolls/accounts", "pheme/eight_events", "pan21/en_train")
    texts = pd.concat([pd.read_csv(DATA / f"{name}.csv.gz")["text"] for name in names])
    texts = texts.dropna().drop_duplicates().sample(count, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        texts.to_csv(folder / "posts.csv", index=False)
        (folder / "two.csv").write_text("text\nWhat a day this was\nHoy es un día muy bonito\n")
        # The search takes as long whatever the claims' vectors are.
        vectors = np.random.default_rng(0).normal(size=(len(pd.read_csv(CLAIMS)), 384))
        np.save(folder / "claims.npy", vectors.astype(np.float32))
        (folder / "plain.py").write_text(PLAIN)

        one_core = "OMP_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false"
        ours = f"{one_core} MISINFO_CACHE=cache misinfo posts match --claims {CLAIMS} --jobs 1 -q"
        runs = {
            "index the claims for both encoders": f"{ours} two.csv",
            "two posts": f"{ours} two.csv",
            f"{count:,} posts": f"{ours} posts.csv -o ours.csv",
            "the same posts again": f"{ours} posts.csv -o ours.csv",
            "semantic_search": f"{one_core} python plain.py",
        }
        costs = []
        for label, command in runs.items():
            costs.append(measure(command, folder))
            row(label, f"{costs[-1].cpu:.1f} CPU s", costs[-1])
    _, _, own, _, plain = costs
    print(f"ratio {plain.wall / own.wall:.1f}, and {plain.cpu / own.cpu:.1f} in CPU time")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
