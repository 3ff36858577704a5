"""All 124 features beside the zero-shot step of the transformers pipeline, on every core.

    python -m tests.benchmarks.zero_shot POSTS [--posts 15000] [--slow-posts 3]

`misinfo` is timed as a whole process from a cold cache. The pipeline and the exact scorer, already
loaded, are timed on a few of the same posts: those at evenly spaced quantiles of length.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.networks.encoders import hub, torch_models
from misinfo_cli.networks.zero_shot import nli
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS
from misinfo_cli.text.entities import strip_entities
from tests.benchmarks.timing import measure

PHRASES = [*EMOTIONS, *IDIOMS]


def time_command(texts: pd.Series) -> tuple[float, pd.Series]:
    """Seconds, and the posts that the command kept."""
    with tempfile.TemporaryDirectory() as folder:
        posts, features = Path(folder, "posts.csv"), Path(folder, "features.csv")
        texts.rename_axis("id").to_csv(posts)
        command = f"misinfo conspiracy features {posts} --per-post -q -o {features}"
        seconds = measure(command).wall
        table = pd.read_csv(features)
    assert table.shape[1] > 124
    return seconds, texts[table["id"]]


def time_pipeline(texts: list[str]) -> tuple[float, np.ndarray]:
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", model=str(hub.fetch(hub.ZERO_SHOT_MODEL)))
    classify("Warm up.", PHRASES[:2], multi_label=True)
    start = time.perf_counter()
    answers = [classify(text, PHRASES, multi_label=True) for text in texts]
    seconds = time.perf_counter() - start
    scores = [pd.Series(one["scores"], one["labels"])[PHRASES] for one in answers]
    return seconds, np.array(scores)


def time_exact(texts: list[str], bfloat16: bool) -> tuple[float, np.ndarray]:
    nli_model = nli.load_nli_model(hub.fetch(hub.ZERO_SHOT_MODEL), bfloat16)
    nli_model.logits([("Warm up.", "joy")])
    start = time.perf_counter()
    logits = [nli_model.logits([(text, phrase) for phrase in PHRASES]) for text in texts]
    return time.perf_counter() - start, expit(logits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="any posts that misinfo reads")
    parser.add_argument("--posts", type=int, default=15_000)
    parser.add_argument("--slow-posts", type=int, default=3)
    args = parser.parse_args()

    texts = pd.concat(batch["text"] for batch in read_posts(args.source))
    # Repeats are scored once, which would flatter.
    texts = texts[~texts.map(strip_entities).duplicated()]
    texts = texts.sample(min(args.posts, len(texts)), random_state=0).reset_index(drop=True)
    seconds, kept = time_command(texts)
    ours = seconds / len(kept)
    print(
        f"misinfo, 124 features: {len(kept):,} posts in {seconds:.1f} s, {1e3 * ours:.2f} ms each"
    )

    plain = sorted(filter(None, kept.map(strip_entities)), key=len)
    places = (np.arange(args.slow_posts) + 0.5) / args.slow_posts
    few = [plain[int(place * len(plain))] for place in places]
    baseline, expected = time_pipeline(few)
    print(f"pipeline, 52 scores: {baseline / len(few):.1f} s a post")
    print(f"ratio: {baseline / len(few) / ours:,.0f}")
    for bfloat16 in (False, True) if torch_models.has_fast_bfloat16() else (False,):
        seconds, scores = time_exact(few, bfloat16)
        print(
            f"exact scorer, {'bfloat16' if bfloat16 else 'float32'}: "
            f"{seconds / len(few):.1f} s a post, {baseline / seconds:.1f} times the pipeline's "
            f"speed, at most {np.abs(scores - expected).max():.5f} from its scores"
        )


if __name__ == "__main__":
    main()
