"""Sentence embeddings, cached by text. With a warm cache, torch is never loaded."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.workers import isolated_map
from misinfo_cli.io import cache
from misinfo_cli.networks import bert, hub, nli
from misinfo_cli.text.cleanup import strip_entities

_KIND = "sentence embeddings"
# Half precision halves the cache, and its error is far below that of bfloat16 arithmetic.
_STORED = "<f2"
_TEXTS_A_TASK = 1024


def embed(
    texts: Sequence[str],
    *,
    model: str = hub.ENCODER_MODEL,
    revision: str | None = None,
    jobs: int = 1,
) -> np.ndarray:
    """A float32 row of unit length for each text: the mean of its tokens' last states.

    Links, mentions and masks are removed first, and a text with nothing else gets zeros. A run
    that was stopped goes on where it was.
    """
    folder = safe_folder(model, revision)
    # A snapshot's folder is named after its commit, which outlasts a new download.
    identity = hub.fingerprint(folder) if Path(model).is_dir() else f"{model}@{folder.name}"
    plain = [strip_entities(text) for text in texts]
    # The empty text stands in where there is no other, to learn how wide the zeros are.
    keys = {text: cache.key(identity, text) for text in set(plain) - {""} or {""}}
    found = cache.get_many(_KIND, keys.values())

    missing = [text for text, key in keys.items() if key not in found]
    for batch, states in mean_states(folder, missing, jobs, "Embedding posts"):
        vectors = _unit(states).astype(_STORED)
        fresh = {keys[text]: vector.tobytes() for text, vector in zip(batch, vectors, strict=True)}
        cache.put_many(_KIND, fresh)
        found |= fresh

    zeros = bytes(len(next(iter(found.values()))))
    stored = b"".join(found[keys[text]] if text else zeros for text in plain)
    width = len(zeros) // np.dtype(_STORED).itemsize
    return _unit(np.frombuffer(stored, _STORED).reshape(-1, width).astype(np.float32))


def safe_folder(model: str, revision: str | None) -> Path:
    """An encoder's folder, provided that its weights are in the format that can't hold code."""
    folder = hub.fetch(model, revision)
    if not any(folder.glob("model*.safetensors")):
        raise InputError(f"{model} has no safetensors weights. Choose an encoder that has them.")
    return folder


def mean_states(
    folder: Path, texts: Collection[str], jobs: int, description: str
) -> Iterator[tuple[list[str], np.ndarray]]:
    """The texts in batches of like length, each with its mean-pooled states. Nothing is cached."""
    if not texts:
        return iter(())
    # Longest first, so that the time left is never understated.
    ordered = sorted(texts, key=lambda text: (-len(text), text))
    tasks = [ordered[at : at + _TEXTS_A_TASK] for at in range(0, len(ordered), _TEXTS_A_TASK)]
    encode = partial(_encode, folder, hub.fingerprint(folder))
    jobs = nli.useful_jobs(jobs) if len(tasks) > 1 else jobs
    return zip(tasks, isolated_map(encode, tasks, jobs=jobs, description=description), strict=True)


def _encode(folder: Path, fingerprint: str, texts: Sequence[str]) -> np.ndarray:
    return bert.load_encoder(folder, fingerprint)(texts)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return vectors
