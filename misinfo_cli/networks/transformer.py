"""Fine-tune a Hugging Face encoder to tell two classes apart, and keep it as inert bytes.

A bundle is a zip of the encoder's configuration, tokenizer and safetensors weights, and of a
linear head on the mean of its last states.
"""

import contextvars
import hashlib
import io
import json
import re
import threading
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.io.scratch import scratch_folder
from misinfo_cli.networks.checkpoint import Checkpoint
from misinfo_cli.networks.fine_tuning import Training
from misinfo_cli.networks.pooling import Pooler

_PARTS = (
    "config.json",
    "head.json",
    "model.safetensors",
    "sentence_bert_config.json",
    "tokenizer.json",
)
# The settings through which transformers can be sent to other files, or to code on the hub.
_UNSAFE_SETTING = re.compile(
    r"^_|auto_map|implementation|quantization|kernels|kernel_config|_weights$|_files?$|_path$"
)
# A shortened link's random letters take a dozen tokens, and can only be memorised.
_SHORT_LINK = re.compile(r"https?://t\.co/\w+", re.ASCII)


def fine_tune(
    texts: Sequence[str],
    targets: np.ndarray,
    *,
    model: str,
    revision: str | None,
    seed: int,
    jobs: int,
    epochs: int = 3,
) -> bytes:
    """Train on texts and their targets, 0 or 1. On a CPU, up to four of `jobs` share the work."""
    if len(texts) != len(targets) or set(np.unique(targets)) != {0, 1}:
        raise InputError("Fine-tuning needs a target, 0 or 1, for each text, and both classes.")
    if epochs < 1:
        raise InputError(f"Fine-tuning needs at least one epoch, not {epochs}.")
    training = Training(
        Checkpoint.fetch(model, revision), _prepare(texts), np.asarray(targets), seed, epochs
    )
    with scratch_folder() as folder:
        with _progress_file(folder / "steps", training.steps, f"Fine-tuning {model}") as steps:
            run = partial(training.run, threads=worker_count(jobs), steps=steps)
            list(isolated_map(run, [folder], jobs=jobs))
        _make_inert(folder)
        bundle = io.BytesIO()
        with zipfile.ZipFile(bundle, "w") as archive:
            for part in _PARTS:
                archive.writestr(zipfile.ZipInfo(part), (folder / part).read_bytes())
    return bundle.getvalue()


def logits(weights: bytes, texts: Sequence[str], *, jobs: int) -> np.ndarray:
    """Each text's log-odds of class 1, by a bundle from `fine_tune`. Nothing is downloaded."""
    prepared = _prepare(texts)
    scores: dict[str, float] = {}
    with scratch_folder() as folder:
        slopes, bias = _unpack(weights, folder)
        identity = hashlib.sha256(weights).hexdigest()
        pooler = Pooler(Checkpoint(str(folder), folder, identity), truncate=True)
        try:
            for batch, states in pooler.batches(set(prepared), jobs, "Judging posts"):
                scores.update(zip(batch, (states * slopes).sum(axis=1) + bias, strict=True))
        except InputError as error:
            message = str(error).replace(str(folder), "The model's transformer")
            raise InputError(message) from error
    return np.array([scores[text] for text in prepared], np.float64)


def _prepare(texts: Sequence[str]) -> list[str]:
    return [_SHORT_LINK.sub("http", text) for text in texts]


def _unpack(weights: bytes, folder: Path) -> tuple[np.ndarray, float]:
    """Write the known parts, and no others, to `folder`. Return the head."""
    try:
        with zipfile.ZipFile(io.BytesIO(weights)) as archive:
            for part in _PARTS:
                # Parts are stored as they are, so a bundle can't unpack to more than its size.
                if archive.getinfo(part).compress_type != zipfile.ZIP_STORED:
                    raise ValueError(f"{part} is compressed")
                archive.extract(part, folder)
        config = _make_inert(folder)
        head = json.loads((folder / "head.json").read_bytes())
        slopes, bias = np.array(head["slopes"], np.float64), float(head["bias"])
        if slopes.shape != (config["hidden_size"],) or not np.isfinite(slopes + bias).all():
            raise ValueError("the head does not fit the encoder")
    except (zipfile.BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"The model's transformer is damaged ({error}). Copy or train the model again."
        ) from error
    return slopes, bias


def _make_inert(folder: Path) -> dict[str, Any]:
    """Leave nothing in the folder's settings that points outside it. Return the configuration."""
    config = json.loads(
        (folder / "config.json").read_bytes(),
        object_pairs_hook=lambda pairs: {
            key: value for key, value in pairs if not _UNSAFE_SETTING.search(key)
        },
    )
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    return config


@contextmanager
def _progress_file(path: Path, total: int, description: str) -> Iterator[Path]:
    """A file that a worker adds a byte to at each step, and a bar that follows its size."""
    path.touch()
    over = threading.Event()

    def follow() -> None:
        for step in track(range(total), description):
            while path.stat().st_size <= step:
                if over.wait(0.2) and path.stat().st_size <= step:
                    return

    follower = threading.Thread(target=contextvars.copy_context().run, args=(follow,), daemon=True)
    follower.start()
    try:
        yield path
    finally:
        over.set()
        follower.join()
