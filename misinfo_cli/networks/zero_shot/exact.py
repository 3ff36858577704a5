"""The paper's scorer: one pass of an NLI model for each post and phrase, cached as it goes."""

import logging
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.io import cache
from misinfo_cli.networks import hub, nli, torch_models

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
    logits = np.full((len(texts), len(phrases)), np.nan, np.float32)

    def key(row: int, column: int) -> bytes:
        return cache.key(identity, texts[row], phrases[column])

    found = cache.get_many(_KIND, (key(*cell) for cell in np.ndindex(logits.shape)))
    for row, column in np.ndindex(logits.shape) if found else ():
        if value := found.get(key(row, column)):
            logits[row, column] = np.frombuffer(value, "<f4")[0]

    rows = np.flatnonzero(np.isnan(logits).any(axis=1)).tolist()
    missing = [np.flatnonzero(np.isnan(logits[row])).tolist() for row in rows]
    # A batch never mixes posts, so a post's scores can't depend on its neighbours.
    tasks = [
        [(texts[row], phrases[column]) for column in columns]
        for row, columns in zip(rows, missing, strict=True)
    ]
    results = run_judge(partial(_score, folder, bfloat16), tasks, model, jobs)
    for row, columns, values in zip(rows, missing, results, strict=True):
        logits[row, columns] = values
        cache.put_many(
            _KIND, {key(row, at): logits[row, at].astype("<f4").tobytes() for at in columns}
        )
    return logits


def run_judge(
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
    judge = nli.load_judge(folder, bfloat16)
    start = time.perf_counter()
    return judge.logits(pairs), time.perf_counter() - start
