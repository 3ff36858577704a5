"""Collect what a student learns from: an NLI model's answers, and its states for each post."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.io import cache
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot import nli
from misinfo_cli.networks.zero_shot.exact import run_nli_model

_KIND = "teacher states"
_PAIRS_A_TASK = 64
_STORED = "<f2"

NliLoader = Callable[[Path], nli.NliModel]


def draw_pairs(posts: int, phrases: int, answers: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Every post once, then again with other phrases until there are `answers` pairs."""
    passes = np.arange(max(posts, min(answers, posts * phrases)))
    post, turn = passes % posts, passes // posts
    random = np.random.default_rng(seed)
    # Steps through a shuffled ring never repeat a pair, and ask each phrase about as often.
    return post, random.permutation(phrases)[(post + turn) % phrases]


def load_fast(folder: Path) -> nli.NliModel:
    """The teacher in bfloat16 where that is faster: its error is far below a student's."""
    return nli.load_nli_model(folder, bfloat16=True)


def query_teacher(
    folder: Path,
    pairs: Sequence[nli.Pair],
    answers: int,
    *,
    name: str,
    load: NliLoader = load_fast,
    jobs: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's logit and states. Pairs after the first `answers` may be read but not answered.

    A run that was stopped goes on where it was.
    """
    # Without a decoder to skip, an answer costs no more than a reading.
    if not json.loads((folder / "config.json").read_bytes()).get("is_encoder_decoder"):
        answers = len(pairs)
    identity = cache.key(hub.first_fingerprint(folder), nli.TEMPLATE, name)

    def compute(answer: bool, missing: list[nli.Pair]) -> Iterator[dict[nli.Pair, bytes]]:
        missing.sort(key=lambda pair: -len(pair[0] + pair[1]))  # so that little is padding
        tasks = list(batched(missing, _PAIRS_A_TASK, strict=False))
        results = run_nli_model(partial(_study, load, folder, answer), tasks, name, jobs)
        for task, rows in zip(tasks, results, strict=True):
            yield dict(zip(task, map(bytes, rows.astype(_STORED)), strict=True))

    stored = []
    for answer, part in ((True, pairs[:answers]), (False, pairs[answers:])):
        keys = {pair: cache.key(identity, str(answer), *pair) for pair in part}
        found = cache.cached_map(_KIND, keys, partial(compute, answer))
        stored += [found[pair] for pair in part]
    table = np.array([np.frombuffer(row, _STORED) for row in stored])
    return table[:, 0].astype(np.float32), table[:, 1:]


def _study(
    load: NliLoader, folder: Path, answer: bool, pairs: Sequence[nli.Pair]
) -> tuple[np.ndarray, float]:
    nli_model = load(folder)
    start = time.perf_counter()
    found: dict[int, np.ndarray] = {}
    for rows, batch in nli_model.batches(pairs):
        logits, layers = _run(nli_model, batch, answer)
        table = np.column_stack([logits, _post_means(batch, layers)])
        found.update(zip(rows, table, strict=True))
    return np.array([found[row] for row in range(len(pairs))]), time.perf_counter() - start


def _run(nli_model: nli.NliModel, batch: Any, answer: bool) -> tuple[np.ndarray, Any]:
    import torch

    if not nli_model.network.config.is_encoder_decoder:
        logits, output = nli_model.run(batch, states=True)
        return logits, output.hidden_states
    if answer:
        logits, output = nli_model.run(batch, states=True)
        return logits, output.encoder_hidden_states
    # The encoder is well under half of the work, and its states say as much as the decoder's.
    with torch.inference_mode():
        output = nli_model.network.base_model.get_encoder()(**batch, output_hidden_states=True)
    return np.full(len(batch["input_ids"]), np.nan), output.hidden_states


def _post_means(batch: Any, layers: Any) -> np.ndarray:
    """The mean of the post's own tokens, two thirds of the way up and at the top."""
    rows = range(len(batch["input_ids"]))
    own = np.array([[part == 0 for part in batch.sequence_ids(row)] for row in rows], np.float32)
    own /= np.maximum(own.sum(axis=1, keepdims=True), 1)
    chosen = (layers[(len(layers) - 1) * 2 // 3], layers[-1])
    return np.hstack([(own[:, None] @ layer.float().cpu().numpy())[:, 0] for layer in chosen])
