"""Fine-tune a Hugging Face encoder as a classifier, and run the result without torch."""

import contextvars
import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.progress import track
from misinfo_cli.core.workers import isolated_map, worker_count
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.networks.encoders.checkpoint import Checkpoint
from misinfo_cli.networks.encoders.pooling import WINDOW, Pooler
from misinfo_cli.networks.finetune import bundle
from misinfo_cli.networks.finetune.bundle import migrate_format1
from misinfo_cli.networks.finetune.frozen import MAX_WINDOWS, Frozen, frozen_states
from misinfo_cli.networks.finetune.training import FineTuning

__all__ = [
    "FULL",
    "QUICK",
    "Recipe",
    "Tuned",
    "estimate_seconds",
    "fine_tune",
    "logits",
    "migrate_format1",
]

# A shortened link's random letters take a dozen tokens, and can only be memorised.
_SHORT_LINK = re.compile(r"https?://t\.co/\w+", re.ASCII)
_BYTES_A_TOKEN = 4.2
#: For one token and one layer of width 384, on a Zen 5 core: in int8, and trained in bfloat16.
_SECONDS_TO_READ, _SECONDS_TO_LEARN = 10e-6, 50e-6


@dataclass(frozen=True)
class Recipe:
    """How much to train: the top `layers` or all, on all texts or on a sample of `max_tokens`.

    Only BERT, RoBERTa and XLM-RoBERTa can leave layers out. The word table is never trained.
    """

    layers: int | None = None
    epochs: int = 2
    max_tokens: int | None = None


#: Minutes on a CPU, however many texts there are.
QUICK = Recipe(layers=4, epochs=1, max_tokens=1_000_000)
FULL = Recipe()


@dataclass(frozen=True)
class Tuned:
    """What `logits` takes, and the held-out texts' logits from before they were learned."""

    weights: bytes
    held_out_logits: np.ndarray


def fine_tune(
    texts: Sequence[str],
    targets: np.ndarray,
    *,
    model: str,
    revision: str | None = None,
    recipe: Recipe = FULL,
    held_out: Sequence[int] | np.ndarray = (),
    sample_weight: np.ndarray | None = None,
    n_classes: int | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Tuned:
    """Train on texts and their classes, numbered from 0. The result does not depend on `jobs`.

    `held_out` gives the positions of texts to score for blending or calibration. They are scored
    near the end and learned after that, so one run gives honest scores and still uses every label.
    If a sample is taken, those outside it get NaN.
    """
    targets, held = np.asarray(targets, np.int64), np.asarray(held_out, np.int64)
    weights = np.ones(len(texts)) if sample_weight is None else np.asarray(sample_weight, float)
    if not len(texts) == len(targets) == len(weights) or (targets < 0).any() or (weights < 0).any():
        raise InputError("Fine-tuning needs a class number and a weight, from 0, for each text.")
    if recipe.epochs < 1:
        raise InputError(f"Fine-tuning needs at least one epoch, not {recipe.epochs}.")
    rows = _sample(texts, targets, held, recipe.max_tokens, seed)
    if len(set(targets[np.setdiff1d(rows, held)])) < 2:
        raise InputError("Fine-tuning needs texts of two classes or more that are not held out.")
    checkpoint = Checkpoint.fetch(model, revision)
    prefix, frozen_layers = checkpoint.prefix(), _frozen_layers(checkpoint, recipe)
    inputs, means = _read(checkpoint, _prepare([texts[row] for row in rows]), frozen_layers, jobs)
    sampled = np.isin(held, rows)
    training = FineTuning(
        checkpoint=checkpoint,
        frozen_layers=frozen_layers,
        prefix=prefix,
        inputs=inputs,
        means=means,
        targets=targets[rows],
        sample_weight=weights[rows] / weights[rows].mean(),
        held_out=np.searchsorted(rows, held[sampled]),
        n_classes=n_classes or int(targets.max()) + 1,
        epochs=recipe.epochs,
        seed=seed,
    )
    # A folder may move or change, so only a hub model is left out of the bundle.
    whole = not frozen_layers or Path(model).is_dir()
    total = sum(map(len, training.batches()))
    with scratch_folder() as folder:
        with _progress_file(folder / "steps", total, f"Fine-tuning {model}") as steps:
            run = partial(training.run, whole=whole, threads=worker_count(jobs), steps=steps)
            [(head, found)] = isolated_map(run, [folder], jobs=jobs)
        base = None if whole else (model, checkpoint.folder.name)
        scores = np.full((len(held), training.n_classes), np.nan)
        scores[sampled] = found
        return Tuned(bundle.pack(folder, replace(head, base=base)), scores)


def logits(weights: bytes, texts: Sequence[str], *, jobs: int = 1) -> np.ndarray:
    """A row a text and a column a class. Long texts are read whole."""
    prepared = _prepare(texts)
    scores: dict[str, np.ndarray] = {}
    with bundle.unpacked(weights) as (checkpoint, head):
        pooler = Pooler(checkpoint, "mean", head.prefix, head.truncate, head.int8)
        for batch, means in pooler.batches(set(prepared), jobs, "Judging posts"):
            scores.update(zip(batch, head.logits(means), strict=True))
    return np.array([scores[text] for text in prepared]).reshape(len(texts), len(head.bias))


def estimate_seconds(
    texts: Sequence[str],
    *,
    model: str,
    revision: str | None = None,
    recipe: Recipe = FULL,
    folds: int = 1,
    jobs: int = 1,
) -> float:
    """Roughly how long `fine_tune` takes on a CPU; with `folds`, all the fits."""
    checkpoint = Checkpoint.fetch(model, revision)
    config = checkpoint.settings()
    depth, width = config.get("num_hidden_layers", 12), config.get("hidden_size", 768)
    frozen_layers = _frozen_layers(checkpoint, recipe)
    tokens = float(_tokens(texts).sum())
    each = min(tokens * (1 - 1 / folds if folds > 1 else 1), recipe.max_tokens or tokens)
    read = min(tokens, folds * each) if frozen_layers else folds * each
    learned = folds * each * recipe.epochs * (depth - frozen_layers)
    if not _cpu_has_bfloat16():
        learned *= 2.5
    work = (read * depth * _SECONDS_TO_READ + learned * _SECONDS_TO_LEARN) * (width / 384) ** 1.7
    # A batch has few shards, and the optimizer's step is not shared.
    return 3 + work / min(worker_count(jobs), 4) ** 0.75


def _cpu_has_bfloat16() -> bool:
    """Whether the CPU computes in bfloat16, as far as can be told without loading torch."""
    about = Path("/proc/cpuinfo")
    return about.is_file() and b"avx512_bf16" in about.read_bytes()


def _prepare(texts: Sequence[str]) -> list[str]:
    return [_SHORT_LINK.sub("http", text) for text in texts]


def _tokens(texts: Sequence[str]) -> np.ndarray:
    """About how many tokens of each text training reads."""
    sizes = np.array([len(text.encode(errors="ignore")) for text in texts])
    return np.minimum(4 + sizes / _BYTES_A_TOKEN, MAX_WINDOWS * WINDOW)


def _sample(
    texts: Sequence[str], targets: np.ndarray, held: np.ndarray, max_tokens: int | None, seed: int
) -> np.ndarray:
    """The positions of the texts that fit, with each class's share kept, and at least one of it."""
    if max_tokens is None or (share := max_tokens / max(1, _tokens(texts).sum())) >= 1:
        return np.arange(len(texts))
    # By hash, not by chance, so that folds choose the same texts and share their frozen states.
    draws = np.array([crc32(text.encode(errors="ignore"), seed % 2**32) for text in texts])
    strata = 2 * targets + np.isin(np.arange(len(texts)), held)
    chosen = []
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        chosen.append(rows[np.argsort(draws[rows], kind="stable")[: math.ceil(share * len(rows))]])
    return np.sort(np.concatenate(chosen))


def _frozen_layers(checkpoint: Checkpoint, recipe: Recipe) -> int:
    if recipe.layers is None or not checkpoint.is_plain_bert():
        return 0
    return max(0, checkpoint.settings()["num_hidden_layers"] - recipe.layers)


def _read(
    checkpoint: Checkpoint, texts: list[str], frozen_layers: int, jobs: int
) -> tuple[list[str] | list[Frozen], np.ndarray]:
    """What the trained layers start from, and each text's mean state in the untuned encoder."""
    prefix = checkpoint.prefix()
    if frozen_layers:
        states = frozen_states(checkpoint, texts, frozen_layers, prefix, jobs)
        return states, np.array([text.mean for text in states])
    means: dict[str, np.ndarray] = {}
    for batch, found in Pooler(checkpoint, "mean", prefix).batches(
        set(texts), jobs, "Reading posts"
    ):
        means.update(zip(batch, found, strict=True))
    return texts, np.array([means[text] for text in texts])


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
