"""Sentence embeddings, cached by text."""

from collections.abc import Iterator, Sequence

import numpy as np

from misinfo_cli.io import cache
from misinfo_cli.networks.encoders import hub, runtime
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.pooling import Pooler
from misinfo_cli.text.entities import strip_entities

_KIND = "sentence embeddings"
# Half precision halves the cache, and its error is far below that of int8 arithmetic.
_STORED = "<f2"


def embed(
    texts: Sequence[str],
    *,
    model: str = hub.ENCODER_MODEL,
    revision: str | None = None,
    jobs: int = 1,
    pooling: str | None = None,
    prefix: str | None = None,
    truncate: bool = False,
    int8: bool = True,
) -> np.ndarray:
    """A float32 row of unit length for each text.

    `pooling` and `prefix` are the model's own unless given. A long text is read whole, in windows,
    or with `truncate` up to the model's limit. Links, mentions and masks are removed first, and a
    text with nothing else gets zeros. Without `int8` the arithmetic is float32, at less than half
    the speed. A run that was stopped goes on where it was.
    """
    checkpoint = Checkpoint.fetch(model, revision)
    pooling = pooling or checkpoint.pooling()
    prefix = checkpoint.prefix() if prefix is None else prefix
    pooler = Pooler(checkpoint, pooling, prefix, truncate, int8)
    identity = cache.key(
        runtime.VERSION, checkpoint.identity, repr((pooling, prefix, truncate, int8))
    )
    plain = [strip_entities(text) for text in texts]
    # The empty text stands in where there is no other, to learn how wide the zeros are.
    keys = {text: cache.key(identity, text) for text in set(plain) - {""} or {""}}

    def compute(missing: list[str]) -> Iterator[dict[str, bytes]]:
        for batch, states in pooler.batches(missing, jobs, "Embedding posts"):
            yield dict(zip(batch, map(bytes, _unit(states).astype(_STORED)), strict=True))

    found = cache.cached_map(_KIND, keys, compute)
    zeros = bytes(len(next(iter(found.values()))))
    stored = b"".join(found[text] if text else zeros for text in plain)
    width = len(zeros) // np.dtype(_STORED).itemsize
    return _unit(np.frombuffer(stored, _STORED).reshape(-1, width).astype(np.float32))


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return vectors
