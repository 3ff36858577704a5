"""Train the bundled student from the scores in scores/ and in DATA/teacher/.

    python train.py DATA student.onnx

BART's states are too large to keep here, so its encoder reads every post that is not in the cache.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import post_hash, read_corpus, read_scores
from label import query_teacher

from misinfo_cli.networks.distill.distill import DistillationData, teach
from misinfo_cli.networks.distill.spread import post_states
from misinfo_cli.networks.distill.student_training import Schedule
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS

PHRASES = pd.Index([*EMOTIONS, *IDIOMS])
START = "intfloat/e5-small-v2"
# Ten layers fit the bundle's 40 MB, and learn as well as all twelve.
SCHEDULE = Schedule(epochs=3, learning_rate=2.5e-4, batch_tokens=2048, layers=10)


def read_passes(data: Path) -> pd.DataFrame:
    """The teacher's passes, one a post, with their texts."""
    passes = read_scores("train").join(read_corpus(data), on="post", how="inner")
    return passes[~passes["held_out"]].reset_index(drop=True)


def plan_course(data: Path, passes: pd.DataFrame, states: np.ndarray) -> DistillationData:
    earlier = pd.read_csv(data / "teacher/bart_scores.csv.gz")
    earlier["post"] = earlier["text"].map(post_hash)
    # The earlier scores come last: they are float32's, so they win where both have a pair.
    labels = pd.concat([passes, earlier]).groupby(["post", "phrase"])["logit"].last().unstack()
    return DistillationData(
        posts=passes["text"].tolist(),
        phrases=PHRASES.tolist(),
        labels=labels.reindex(index=passes["post"], columns=PHRASES).to_numpy(np.float32),
        states=post_states(states, np.arange(len(passes)), PHRASES.get_indexer(passes["phrase"])),
        teacher=hub.ZERO_SHOT_MODEL,
        start=hub.fetch(START),
        schedule=SCHEDULE,
        held_out=0.02,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--jobs", type=int, default=0)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("misinfo_cli").setLevel(logging.INFO)

    passes = read_passes(args.data)
    _, states = query_teacher(
        list(zip(passes["text"], passes["phrase"], strict=True)), 0, args.jobs
    )
    args.output.write_bytes(teach(plan_course(args.data, passes, states)).file)


if __name__ == "__main__":
    main()
