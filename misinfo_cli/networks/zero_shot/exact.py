"""The paper's scorer: one pass of an NLI model for each post and phrase, cached as it goes."""

import logging
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, product
from operator import itemgetter
from pathlib import Path

import numpy as np

from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.io import cache
from misinfo_cli.networks.encoders import hub, torch_models
from misinfo_cli.networks.zero_shot import nli

log = logging.getLogger(__name__)

_KIND = "zero-shot scores"
# The template and a phrase are about as long as this many characters of a post.
_HYPOTHESIS_CHARACTERS = 55


def exact_logits(
    texts: Sequence[str],
    phrases: Sequence[str],
    *,
    model: str = hub.ZERO_SHOT_MODEL,
    revision: str | None = None,
    bfloat16: bool = False,
    jobs: int = 1,
) -> np.ndarray:
    """A row a text and a column a phrase. A run that was stopped goes on where it was."""
    folder = hub.fetch(model, revision)
    identity = cache.key(hub.first_fingerprint(folder), nli.TEMPLATE, str(bfloat16))

    def compute(missing: list[nli.Pair]) -> Iterator[dict[nli.Pair, bytes]]:
        # A batch never mixes posts, so a post's scores can't depend on its neighbours.
        tasks = [list(pairs) for _, pairs in groupby(missing, itemgetter(0))]
        results = run_nli_model(partial(_score, folder, bfloat16), tasks, model, jobs)
        for pairs, logits in zip(tasks, results, strict=True):
            yield dict(zip(pairs, map(bytes, logits.astype("<f4")[:, None]), strict=True))

    keys = {pair: cache.key(identity, *pair) for pair in product(texts, phrases)}
    found = cache.cached_map(_KIND, keys, compute)
    stored = bytearray().join(found[pair] for pair in product(texts, phrases))
    return np.frombuffer(stored, "<f4").reshape(len(texts), len(phrases))


def run_nli_model(
    function: partial[tuple[np.ndarray, float]],
    tasks: Sequence[Sequence[nli.Pair]],
    model: str,
    jobs: int,
) -> Iterator[np.ndarray]:
    """Map a function that also returns its seconds, and say after one task how long all take."""
    if not tasks:
        return
    jobs = torch_models.useful_jobs(jobs)
    sizes = [sum(len(text) + _HYPOTHESIS_CHARACTERS for text, _ in task) for task in tasks]
    results = isolated_map(function, tasks, jobs=jobs, description=f"Scoring with {model}")
    for number, (values, seconds) in enumerate(results):
        if number == 0:
            total = seconds * sum(sizes) / sizes[0] / min(worker_count(jobs), len(tasks))
            log.info(
                f"{model} will take about {duration(total)} for {sum(map(len, tasks)):,} pairs "
                "of a post and a phrase. If you stop it, the same command goes on from there."
            )
        yield values


def duration(seconds: float) -> str:
    """A rough length of time in words."""
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"


def _score(folder: Path, bfloat16: bool, pairs: Sequence[nli.Pair]) -> tuple[np.ndarray, float]:
    nli_model = nli.load_nli_model(folder, bfloat16)
    start = time.perf_counter()
    return nli_model.logits(pairs), time.perf_counter() - start
