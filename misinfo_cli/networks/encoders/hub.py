"""Hugging Face models: find them in the local cache, or download them. No torch in here."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.io import cache

log = logging.getLogger(__name__)

ZERO_SHOT_MODEL = "facebook/bart-large-mnli"
ENCODER_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
#: Small and base-size English encoders that fine-tune well.
SMALL_MODEL, BASE_MODEL = "intfloat/e5-small-v2", "intfloat/e5-base-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TRANSLATION_MODEL = "Helsinki-NLP/opus-mt-zh-en"

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.spm"]
# Every subfolder but sentence-transformers' numbered ones, which say how a model pools.
_EXPORTS = "[!0-9]*/*"
# Repositories hold the same weights in several formats; the first one found is enough.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_ENCODER_FILES = (
    "tokenizer.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_TASK_HEAD = re.compile(rb'(?:ForSequenceClassification|ForConditionalGeneration|MTModel)"')
_LONGEST_WAIT_SECONDS = 86_400


def revision(model: str) -> str | None:
    """The commit that a model's name stands for: the cached one, or else the hub's newest.

    A folder has none.
    """
    if Path(model).is_dir():
        return None
    if folder := _snapshot(model, None):
        return folder.name
    from huggingface_hub import hf_hub_download

    with _hub_errors(model):
        return Path(hf_hub_download(model, "config.json")).parent.name


def fetch(model: str, revision: str | None = None) -> Path:
    """The folder with a model's settings, tokenizer and weights, downloaded as far as need be."""
    if Path(model).is_dir():
        if not _has_weights(Path(model)):
            raise InputError(f"{model} is not a saved model: it needs config.json and weights.")
        return Path(model).resolve()
    if folder := cached(model, revision):
        return folder
    from huggingface_hub import snapshot_download

    # A snapshot that is partly there is completed at its own commit, not at the hub's newest.
    started = _snapshot(model, revision)
    with _hub_errors(model, revision):
        log.info(f"Downloading {model} from Hugging Face; this happens once.")
        download = partial(snapshot_download, model, revision=started.name if started else revision)
        folder = Path(download(allow_patterns=_SMALL_FILES, ignore_patterns=_EXPORTS))
        if (needed := _needed_files(folder)) is None:  # offline, it gives what it has
            raise ConnectionError
        missing = _missing_files(folder, needed)
        if missing:
            download(
                allow_patterns=missing, force_download=any((folder / n).exists() for n in missing)
            )
        if _missing_files(folder, needed):
            raise ConnectionError
    if not _has_weights(folder):
        raise InputError(f"{model} has no PyTorch weights. Choose one that transformers can load.")
    return folder


def cached(model: str, revision: str | None = None) -> Path | None:
    """A model's folder in the local cache, if it is all there.

    The cache fills file by file, so another program's snapshot can lack the settings that say how
    long a text may be and how it is pooled. Without them the same weights give other vectors.
    """
    folder = _snapshot(model, revision)
    if not folder or not _has_weights(folder):
        return None
    if (needed := _needed_files(folder)) is not None:
        return None if _missing_files(folder, needed) else folder
    # No list of the commit's files came with the snapshot, so the usual ones have to be there.
    is_encoder = not _TASK_HEAD.search((folder / "config.json").read_bytes())
    usual = ["tokenizer_config.json", *(_ENCODER_FILES if is_encoder else ())]
    return folder if all((folder / name).is_file() for name in usual) else None


def cache_folder() -> Path:
    """Where huggingface_hub keeps its downloads, by the variables that it documents."""
    home = os.environ.get("HF_HOME") or Path(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(named or Path(home, "hub"))).expanduser()


def identity(folder: Path) -> str:
    """Text that changes only when a fetched model does."""
    repository = folder.parent.parent.name
    if folder.parent.name == "snapshots" and repository.startswith("models--"):
        return f"{repository.removeprefix('models--').replace('--', '/')}@{folder.name}"
    return fingerprint(folder)


def fingerprint(folder: Path) -> str:
    """Text that changes when a model's files do, found without reading gigabytes."""
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def first_fingerprint(folder: Path) -> str:
    """The fingerprint of the first download of this commit that the cache has seen.

    Results that take days are filed under it, so they outlast a new download, and an upgrade.
    """

    key = cache.key(identity(folder))
    return cache.cached_value("model names", key, lambda: fingerprint(folder).encode()).decode()


def _snapshot(model: str, revision: str | None) -> Path | None:
    """Read the hub's cache by its documented layout, as its library takes long to import."""
    repository = cache_folder() / f"models--{model.replace('/', '--')}"
    commit = revision or "main"
    if (reference := repository / "refs" / commit).is_file():
        commit = reference.read_text("utf-8").strip()
    folder = repository / "snapshots" / commit
    return folder if commit.isalnum() and (folder / "config.json").is_file() else None


def _needed_files(snapshot: Path) -> dict[str, int] | None:
    """The size of each file that the model needs, if the cache has the commit's list of files."""
    listing = snapshot.parents[1] / "trees" / f"{snapshot.name}.json"
    try:
        files = json.loads(listing.read_bytes())["files"]
        sizes = {name: files[name]["size"] for name in files if not fnmatchcase(name, _EXPORTS)}
    except OSError, ValueError, LookupError, TypeError:
        return None
    weights = [pattern for pattern in _WEIGHTS if any(fnmatchcase(n, pattern) for n in sizes)]
    wanted = [*_SMALL_FILES, *weights[:1]]
    return {name: size for name, size in sizes.items() if any(fnmatchcase(name, p) for p in wanted)}


def _missing_files(snapshot: Path, needed: dict[str, int]) -> list[str]:
    """The needed files that are absent, or cut off."""
    sizes = {name: path.stat().st_size for name in needed if (path := snapshot / name).is_file()}
    return [name for name in needed if sizes.get(name) != needed[name]]


def _has_weights(folder: Path) -> bool:
    found = next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])
    if not found or not (folder / "config.json").is_file():
        return False
    shards = found[0].stem.rpartition("-of-")[2]
    return not shards.isdecimal() or len(found) == int(shards)


@contextmanager
def _hub_errors(model: str, revision: str | None = None) -> Iterator[None]:
    from huggingface_hub import constants, errors, utils

    constants.HF_HUB_DISABLE_TELEMETRY = True  # in case the caller imported it before this package
    # Some set this to years, to mean no limit. The HTTP client overflows beyond 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    was_silent = utils.are_progress_bars_disabled()
    utils.disable_progress_bars()
    try:
        yield
    except errors.HFValidationError:
        raise InputError(f"{model} is neither a folder nor a Hugging Face model's name.") from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename:  # the disk's fault, not the network's
            raise
        answers = (getattr(raised, "response", None) for raised in (error, error.__cause__))
        if any(getattr(answer, "status_code", 0) in (401, 403, 404) for answer in answers):
            raise InputError(
                f"Hugging Face does not offer {model}. Check the name, or set HF_TOKEN."
            ) from error
        wanted = f"{model}@{revision}" if revision else model
        advice = f"When online, run `misinfo models download {wanted}`."
        if model != TRANSLATION_MODEL:
            advice += ' To evaluate or train now, `method="ngrams"` needs no download.'
        raise TryLaterError(
            f"{model} is not wholly cached and could not be downloaded "
            f"({type(error).__name__}). {advice}"
        ) from error
    finally:
        if not was_silent:
            utils.enable_progress_bars()
