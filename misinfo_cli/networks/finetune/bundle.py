"""A fine-tuned classifier as inert bytes: a zip of JSON and safetensors, stored uncompressed.

It holds a linear head on the mean of an encoder's last states, and either the whole encoder, or
its tuned layers and the name and commit of the hub model that has the rest.
"""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.networks.encoders.checkpoint import Checkpoint

_HEAD, _WEIGHTS = "head.json", "model.safetensors"
_ENCODER = ("config.json", _WEIGHTS, "tokenizer.json")
_NAME = "The model's transformer"
# The settings through which transformers can be sent to other files, or to code on the hub.
_UNSAFE_SETTING = re.compile(
    r"^_|auto_map|implementation|quantization|kernels|kernel_config|_weights$|_files?$|_path$"
)


@dataclass(frozen=True)
class Head:
    """A row of `weight` a class, and how the encoder reads a text."""

    weight: np.ndarray
    bias: np.ndarray
    prefix: str
    max_tokens: int
    truncate: bool = False
    int8: bool = True
    #: The hub model and commit that the tuned layers lie over, if the encoder is not whole.
    base: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        if not (
            self.weight.ndim == 2
            and self.bias.shape == self.weight.shape[:1]
            and np.isfinite(self.weight.sum() + self.bias.sum())
            and isinstance(self.prefix, str)
            and isinstance(self.max_tokens, int)
        ):
            raise ValueError("the head's parts do not fit")

    def logits(self, means: np.ndarray) -> np.ndarray:
        """A row a text and a column a class."""
        if means.shape[1] != self.weight.shape[1]:
            raise InputError(f"{_NAME} is damaged: the head does not fit the encoder.")
        # A matrix product's rounding would depend on the number of rows.
        return (means[:, None] * self.weight).sum(axis=2) + self.bias


def pack(folder: Path, head: Head) -> bytes:
    """The bundle of the encoder's files in `folder`."""
    if not head.base:
        _make_inert(folder)
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        about = json.dumps(asdict(head), default=np.ndarray.tolist)
        archive.writestr(zipfile.ZipInfo(_HEAD), about)
        for part in [_WEIGHTS] if head.base else _ENCODER:
            archive.writestr(zipfile.ZipInfo(part), (folder / part).read_bytes())
    return bundle.getvalue()


@contextmanager
def unpacked(bundle: bytes) -> Iterator[tuple[Checkpoint, Head]]:
    """The encoder, whose files last as long as the block, and the head."""
    identity = hashlib.sha256(bundle).hexdigest()
    with scratch_folder() as folder:
        with _opened(bundle) as archive:
            about = json.loads(archive.read(_HEAD))
            arrays = {name: np.array(about[name], np.float64) for name in ("weight", "bias")}
            head = Head(**about | arrays)
            archive.extractall(folder, [_WEIGHTS] if head.base else _ENCODER)
            if head.base:
                model, commit = map(str, head.base)
            else:
                _make_inert(folder)
                limit = json.dumps({"max_seq_length": head.max_tokens})
                (folder / "sentence_bert_config.json").write_text(limit, "utf-8")
        if head.base:
            base = Checkpoint.fetch(model, commit)
            yield replace(base, name=_NAME, identity=identity, overlay=folder / _WEIGHTS), head
        else:
            yield Checkpoint(_NAME, folder, identity), head


def base_model(bundle: bytes) -> tuple[str, str] | None:
    """The hub model and commit that the tuned layers lie over, unless the encoder is whole."""
    with _opened(bundle) as archive:
        base = json.loads(archive.read(_HEAD)).get("base")
        return (str(base[0]), str(base[1])) if base else None


def migrate_format1(bundle: bytes) -> bytes:
    """Convert a format-1 model's bundle. Its log-odds become class 1's logit; class 0's is 0."""
    with scratch_folder() as folder, _opened(bundle) as archive:
        archive.extractall(folder, _ENCODER)
        old = json.loads(archive.read(_HEAD))
        slopes, bias = np.array(old["slopes"], np.float64), float(old["bias"])
        limit = json.loads(archive.read("sentence_bert_config.json"))["max_seq_length"]
        weight = np.stack([np.zeros_like(slopes), slopes])
        # Wide encoders, RoBERTa above all, round twice as badly, and these models must not move.
        head = Head(weight, np.array([0, bias]), "", limit, truncate=True, int8=len(slopes) <= 384)
        return pack(folder, head)


@contextmanager
def _opened(bundle: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
            # Parts are stored as they are, so a bundle can't unpack to more than its size.
            if any(part.compress_type != zipfile.ZIP_STORED for part in archive.infolist()):
                raise ValueError("a part is compressed")
            yield archive
    except (zipfile.BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{_NAME} is damaged ({error}). Copy or train the model again.") from error


def _make_inert(folder: Path) -> None:
    """Leave nothing in the folder's settings that points outside it."""
    config = json.loads(
        (folder / "config.json").read_bytes(),
        object_pairs_hook=lambda pairs: {
            key: value for key, value in pairs if not _UNSAFE_SETTING.search(key)
        },
    )
    if not isinstance(config, dict):
        raise TypeError("config.json holds no settings")
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    (folder / "tokenizer_config.json").write_bytes(
        b'{"tokenizer_class": "PreTrainedTokenizerFast"}'
    )
