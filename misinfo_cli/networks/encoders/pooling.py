"""One vector a text, from any encoder: choose the runtime, read the windows, pool their states."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import tee
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map, parallel_map
from misinfo_cli.networks.encoders import torch_models
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.runtime import OnnxEncoder
from misinfo_cli.networks.encoders.torch_encoder import TorchEncoder

Encoder = OnnxEncoder | TorchEncoder

#: By sentence-transformers' names.
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
}
#: Attention's cost for each token grows with the window, and few encoders learned on longer ones.
WINDOW = 256

_CHARACTERS_A_TASK = 40_000
_opening = threading.Lock()


@dataclass(frozen=True)
class Pooler:
    """An encoder and a way to use it. With `truncate` it reads as much as it takes at once."""

    checkpoint: Checkpoint
    pooling: str = "mean"
    prefix: str = ""
    truncate: bool = False
    int8: bool = True

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS:
            raise InputError(
                f"{self.checkpoint.name} can't be pooled by {self.pooling}. "
                f"Choose an encoder whose pooling is one of: {', '.join(POOLINGS)}."
            )

    def batches(
        self, texts: Collection[str], jobs: int, description: str
    ) -> Iterator[tuple[list[str], np.ndarray]]:
        """The texts in batches, each with its vectors: its windows', weighted by their lengths."""
        tasks = make_tasks(texts)
        if not tasks:
            return iter(())
        checkpoint = self.checkpoint
        if checkpoint.overlay or (checkpoint.is_plain_bert() and not torch_models.has_cuda()):
            pool = partial(self._pool, False)
            results = parallel_map(pool, tasks, jobs=jobs, threads=True, description=description)
        else:
            pool = partial(self._pool, True)
            jobs = torch_models.useful_jobs(jobs) if len(tasks) > 1 else jobs
            results = isolated_map(pool, tasks, jobs=jobs, description=description)
        return zip(tasks, results, strict=True)

    def _pool(self, with_torch: bool, texts: Sequence[str]) -> np.ndarray:
        encoder: Encoder = open_encoder(self.checkpoint, with_torch=with_torch, int8=self.int8)
        size = encoder.limit if self.truncate else min(encoder.limit, WINDOW)
        cut = partial(encoder.windower.windows, prefix=self.prefix, truncate=self.truncate)
        numbered, again = tee(
            (row, window) for row, text in enumerate(texts) for window in cut(text, size) if window
        )
        sums, tokens = np.zeros((len(texts), encoder.width)), np.zeros((len(texts), 1))
        states = encoder.states(window for _, window in again)
        for (row, window), found in zip(numbered, states, strict=True):
            sums[row] += len(window) * POOLINGS[self.pooling](found)
            tokens[row] += len(window)
        return (sums / np.maximum(tokens, 1)).astype(np.float32)


def open_encoder(checkpoint: Checkpoint, *, with_torch: bool = False, int8: bool = True) -> Any:
    """An `OnnxEncoder` or a `TorchEncoder`, loaded once for all of a process's threads."""
    with _opening, checkpoint.loading():
        return _open(checkpoint, with_torch, int8)


@lru_cache(maxsize=3)
def _open(checkpoint: Checkpoint, with_torch: bool, int8: bool) -> Encoder:
    return TorchEncoder(checkpoint) if with_torch else OnnxEncoder(checkpoint, int8)


def make_tasks(texts: Collection[str]) -> list[list[str]]:
    """Batches of about equal work, each of texts of like length."""
    tasks: list[list[str]] = []
    room = 0
    for text in sorted(texts, key=lambda text: (-len(text), text)):
        if room <= 0:
            tasks.append([])
            room = _CHARACTERS_A_TASK
        tasks[-1].append(text)
        room -= len(text)
    return tasks
