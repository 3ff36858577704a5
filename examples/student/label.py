"""Have BART score more posts for the student, and add them to scores/ as one shard.

python label.py DATA --posts 4500 --answers 1500
"""

import argparse
import logging
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import add_shard, read_corpus, read_scores

from misinfo_cli.networks.distill import teacher
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot import nli
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS

EMOTION_SHARE = 0.28
LONGEST = 320


def _load(calibration: tuple[nli.Pair, ...], folder: Path) -> nli.NliModel:
    from int8 import load_int8

    return load_int8(calibration, folder)


def query_teacher(pairs: list[nli.Pair], answers: int, jobs: int) -> tuple[np.ndarray, np.ndarray]:
    """`teacher.query_teacher`, with the int8 teacher where the CPU suits it."""
    return teacher.query_teacher(
        hub.fetch(hub.ZERO_SHOT_MODEL),
        pairs,
        answers,
        name=f"{hub.ZERO_SHOT_MODEL} (int8)",
        load=partial(_load, tuple(pairs[:40])),
        jobs=jobs,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=4500, help="posts for BART to read")
    parser.add_argument("--answers", type=int, default=1500, help="how many of them it scores")
    parser.add_argument("--jobs", type=int, default=0)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("misinfo_cli").setLevel(logging.INFO)

    posts, done = read_corpus(args.data), read_scores("train")
    is_new = ~posts["held_out"] & ~posts.index.isin(done["post"])
    random = np.random.default_rng(len(done))
    posts = posts[is_new & (posts["text"].str.len() <= LONGEST)]
    if posts.empty:
        raise SystemExit("BART has read every post.")
    posts = posts.sample(min(args.posts, len(posts)), random_state=random)
    odds = [EMOTION_SHARE / len(EMOTIONS)] * len(EMOTIONS)
    odds += [(1 - EMOTION_SHARE) / len(IDIOMS)] * len(IDIOMS)
    phrases = random.choice([*EMOTIONS, *IDIOMS], len(posts), p=odds).tolist()
    logits, _ = query_teacher(
        list(zip(posts["text"], phrases, strict=True)), args.answers, args.jobs
    )
    shard = pd.DataFrame({"post": posts.index, "phrase": phrases, "logit": logits})
    print(add_shard("train", shard))


if __name__ == "__main__":
    main()
