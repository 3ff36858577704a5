"""Hugging Face models: find them in the local cache, or download them. No torch in here."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from misinfo_cli.core.errors import InputError, TryLaterError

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


def revision(model: str) -> str | None:
    """The commit that a model's name stands for: the cached one, or else the hub's newest.

    A folder has none.
    """
    if Path(model).is_dir():
        return None
    if folder := _snapshot(model, None):
        return folder.name
    return fetch_file(model, None, "config.json").parent.name


def fetch(model: str, revision: str | None = None) -> Path:
    """The folder with a model's configuration, tokenizer and weights, downloaded if need be."""
    if Path(model).is_dir():
        if not _is_whole(Path(model)):
            raise InputError(f"{model} is not a saved model: it needs config.json and weights.")
        return Path(model).resolve()
    if folder := cached(model, revision):
        return folder
    from huggingface_hub import snapshot_download

    with _hub_errors(model):
        log.info(f"Downloading {model} from Hugging Face; this happens once.")
        # The weights come last, so that a folder that has them is whole.
        for patterns in (_SMALL_FILES, *_WEIGHTS):
            folder = Path(
                snapshot_download(
                    model, revision=revision, allow_patterns=patterns, ignore_patterns=_EXPORTS
                )
            )
            if _is_whole(folder):
                return folder
    raise InputError(f"{model} has no PyTorch weights. Choose a model that transformers can load.")


def fetch_file(model: str, revision: str | None, name: str) -> Path:
    """One file of a model on the hub."""
    from huggingface_hub import hf_hub_download

    with _hub_errors(model):
        return Path(hf_hub_download(model, name, revision=revision))


def cached(model: str, revision: str | None = None) -> Path | None:
    """A model's folder in the local cache, if it is all there."""
    folder = _snapshot(model, revision)
    return folder if folder and _is_whole(folder) else None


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
    from misinfo_cli.io import cache  # `--help` imports this module, for the models' names

    key = cache.key(identity(folder))
    if not (known := cache.get_many("model names", [key])):
        known = {key: fingerprint(folder).encode()}
        cache.put_many("model names", known)
    return known[key].decode()


def _snapshot(model: str, revision: str | None) -> Path | None:
    """Read the hub's cache by its documented layout, as its library takes long to import."""
    repository = cache_folder() / f"models--{model.replace('/', '--')}"
    commit = revision or "main"
    if (reference := repository / "refs" / commit).is_file():
        commit = reference.read_text("utf-8").strip()
    folder = repository / "snapshots" / commit
    return folder if commit.isalnum() and (folder / "config.json").is_file() else None


def _is_whole(folder: Path) -> bool:
    found = next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])
    if not found or not (folder / "config.json").is_file():
        return False
    shards = found[0].stem.rpartition("-of-")[2]
    return not shards.isdecimal() or len(found) == int(shards)


@contextmanager
def _hub_errors(model: str) -> Iterator[None]:
    from huggingface_hub import errors, utils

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
        advice = f"When online, run `misinfo models download {model}`."
        if model != TRANSLATION_MODEL:
            advice += ' To evaluate or train now, `method="ngrams"` needs no download.'
        raise TryLaterError(
            f"{model} is not cached and could not be downloaded ({type(error).__name__}). {advice}"
        ) from error
    finally:
        if not was_silent:
            utils.enable_progress_bars()
