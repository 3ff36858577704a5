"""Sentence embeddings, cached by text."""

from collections.abc import Sequence

import numpy as np

from misinfo_cli.io import cache
from misinfo_cli.networks import hub, runtime
from misinfo_cli.networks.checkpoint import Checkpoint
from misinfo_cli.networks.pooling import Pooler
from misinfo_cli.text.cleanup import strip_entities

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
    found = cache.get_many(_KIND, keys.values())

    missing = [text for text, key in keys.items() if key not in found]
    for batch, states in pooler.batches(missing, jobs, "Embedding posts"):
        vectors = _unit(states).astype(_STORED)
        fresh = {keys[text]: vector.tobytes() for text, vector in zip(batch, vectors, strict=True)}
        cache.put_many(_KIND, fresh)
        found |= fresh

    zeros = bytes(len(next(iter(found.values()))))
    stored = b"".join(found[keys[text]] if text else zeros for text in plain)
    width = len(zeros) // np.dtype(_STORED).itemsize
    return _unit(np.frombuffer(stored, _STORED).reshape(-1, width).astype(np.float32))


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return vectors
