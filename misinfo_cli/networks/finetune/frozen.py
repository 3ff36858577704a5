"""What an encoder's frozen layers make of each text: computed once, and shared by folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from misinfo_cli.core.workers import parallel_map
from misinfo_cli.io import cache
from misinfo_cli.networks.encoders import runtime
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.graph import quantize
from misinfo_cli.networks.encoders.pooling import WINDOW, Encoder, make_tasks, open_encoder

#: Training reads at most this many windows of a text, evenly spaced, to bound its memory.
MAX_WINDOWS = 8

_KIND = "frozen states"


@dataclass(frozen=True)
class Frozen:
    """A text's windows' lengths, its rounded states, and its mean state at the untuned top."""

    lengths: np.ndarray
    rounded: np.ndarray
    scales: np.ndarray
    mean: np.ndarray

    def states(self) -> np.ndarray:
        """The hidden states, with a row for each token."""
        return self.rounded * self.scales

    def to_bytes(self) -> bytes:
        """Serialise it for the cache."""
        sizes = np.array([len(self.mean), len(self.lengths), *self.lengths], "<i4")
        floats = np.concatenate([self.scales, self.mean]).astype("<f4")
        return sizes.tobytes() + floats.tobytes() + self.rounded.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Frozen:
        """Views of `data`, not copies."""
        width, windows = np.frombuffer(data, "<i4", 2).tolist()
        lengths = np.frombuffer(data, "<i4", windows, 8)
        scales, mean = np.frombuffer(data, "<f4", 2 * width, 8 + 4 * windows).reshape(2, width)
        rounded = np.frombuffer(data, np.int8, offset=8 + 4 * windows + 8 * width)
        return cls(lengths, rounded.reshape(-1, width), scales, mean)


def frozen_states(
    checkpoint: Checkpoint, texts: Sequence[str], frozen_layers: int, prefix: str, jobs: int
) -> list[Frozen]:
    """Each text after the first `frozen_layers` layers of a plain BERT."""
    identity = cache.key(runtime.VERSION, checkpoint.identity, str(frozen_layers), prefix)

    def compute(missing: list[str]) -> Iterator[dict[str, bytes]]:
        run, tasks = partial(_run, checkpoint, frozen_layers, prefix), make_tasks(missing)
        return parallel_map(run, tasks, jobs=jobs, threads=True, description="Reading posts")

    found = cache.cached_map(_KIND, {text: cache.key(identity, text) for text in texts}, compute)
    return [Frozen.from_bytes(found[text]) for text in texts]


def training_windows(encoder: Encoder, text: str, prefix: str) -> list[list[int]]:
    """The windows of a text that training reads."""
    windows = list(encoder.windower.windows(text, min(encoder.limit, WINDOW), prefix=prefix))
    chosen = np.linspace(0, len(windows) - 1, min(len(windows), MAX_WINDOWS)).round().astype(int)
    return [windows[at] for at in chosen]


def _run(
    checkpoint: Checkpoint, frozen_layers: int, prefix: str, texts: list[str]
) -> dict[str, bytes]:
    encoder = open_encoder(checkpoint)
    lower, upper = range(frozen_layers), range(frozen_layers, encoder.depth)
    values = {}
    for text in texts:
        windows = training_windows(encoder, text, prefix)
        states = [encoder.run(encoder.look_up(window), lower) for window in windows]
        top = np.concatenate([encoder.run(rows, upper) for rows in states])
        channels, scales = quantize(np.concatenate(states).T, 127)
        lengths = np.array([len(window) for window in windows])
        values[text] = Frozen(lengths, channels.T, scales, top.mean(axis=0)).to_bytes()
    return values
