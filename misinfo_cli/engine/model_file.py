"""A model's file: a zip of a JSON manifest and inert parts. Opening one runs nothing in it."""

import atexit
import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli import __version__
from misinfo_cli.core.errors import InputError
from misinfo_cli.engine import familiarity, format1
from misinfo_cli.engine.ensemble import Ensemble
from misinfo_cli.engine.families import Family
from misinfo_cli.engine.members import MEMBERS
from misinfo_cli.engine.members.embeddings import EmbeddingView
from misinfo_cli.engine.model import HeldOut, Model, Submodel
from misinfo_cli.engine.study import Study
from misinfo_cli.engine.units import PostFilter
from misinfo_cli.features.entropy import Entropy
from misinfo_cli.io.output import atomic_path
from misinfo_cli.io.scratch import scratch_folder
from misinfo_cli.io.sources import PathLike
from misinfo_cli.io.unpacking import check_expansion
from misinfo_cli.learn import predictors
from misinfo_cli.learn.calibration import Blend
from misinfo_cli.learn.ngram_svm import NgramSvm
from misinfo_cli.learn.tabular import Tabular

FORMAT = 2
MANIFEST = "manifest.json"

#: With `MEMBERS` and the study's families, all that a file can name. The tags and the classes'
#: fields are the format; the classes' names are not.
PARTS: dict[str, type] = {
    "blend": Blend,
    "check": familiarity.Check,
    "contrast-check": familiarity.Contrast,
    "embedding-view": EmbeddingView,
    "ensemble": Ensemble,
    "entropy": Entropy,
    "familiarity": familiarity.Familiarity,
    "gaussians": predictors.Gaussians,
    "held-out": HeldOut,
    "kernel": predictors.Kernel,
    "lightgbm": predictors.Booster,
    "linear": predictors.Linear,
    "neighbours": predictors.Neighbours,
    "ngram-svm": NgramSvm,
    "perceptron": predictors.Perceptron,
    "post-filter": PostFilter,
    "range-check": familiarity.FeatureRange,
    "submodel": Submodel,
    "tabular": Tabular,
    "trees": predictors.Trees,
    "vocabulary-check": familiarity.Vocabulary,
}

_LIBRARIES = ("numpy", "scikit-learn", "lightgbm", "spacy", "onnxruntime", "transformers")


def save_model(model: Model, path: PathLike) -> None:
    """The same model is always the same bytes."""
    parts: dict[bytes, str] = {}
    libraries = {"misinfo": __version__} | {name: metadata.version(name) for name in _LIBRARIES}
    manifest = {"format_version": FORMAT, "libraries": libraries} | _encode_fields(model, parts)
    with atomic_path(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:
        for data, name in {json.dumps(manifest, indent=1).encode(): MANIFEST, **parts}.items():
            # Large parts are weights, which would not repay the time.
            packing = zipfile.ZIP_DEFLATED if len(data) < 1 << 20 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, packing)  # a bare ZipInfo has no date


def load_model(path: PathLike, find_study: Callable[[str], Study]) -> Model:
    """Open a model file of any released format."""
    return open_model(path, find_study)[0]


def open_model(path: PathLike, find_study: Callable[[str], Study]) -> tuple[Model, dict[str, Any]]:
    """The model and its manifest."""
    with Path(path).open("rb") as stream:
        if (start := stream.read(2)) != b"PK":
            raise InputError(
                f"{path} is not a misinfo model (pickles are never opened). Make one with `train`."
            )
        data = start + stream.read()  # a pipe can't be read from its end, as a zip is
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if MANIFEST not in archive.namelist():
                raise InputError(f"{path} is not a misinfo model. Make one with `train`.")
            check_expansion(str(path), len(data), sum(e.file_size for e in archive.infolist()))
            parts = {name: archive.read(name) for name in archive.namelist()}
        manifest = json.loads(parts[MANIFEST])
        if (version := manifest["format_version"]) > FORMAT:
            raise InputError(f"{path} has the newer format {version}. Upgrade misinfo.")
        study = find_study(manifest["study"])
        decoder = _Decoder(parts, study, format1.PARTS if version == 1 else PARTS | MEMBERS)
        fields = {name: decoder.decode(value) for name, value in manifest.items()}
        del fields["format_version"], fields["libraries"]
        return format1.migrate(fields, study) if version == 1 else Model(**fields), manifest
    except Exception as error:  # each of zip, its codecs, JSON and NumPy has its own
        if isinstance(error, InputError) or getattr(error, "filename", None):
            raise
        raise InputError(f"{path} is damaged ({error}). Copy or train it again.") from error


def _encode_fields(value: Any, parts: dict[bytes, str]) -> dict[str, Any]:
    stored = [each.name for each in dataclasses.fields(value) if each.metadata.get("stored", True)]
    return {name: _encode(getattr(value, name), parts) for name in stored}


def _encode(value: Any, parts: dict[bytes, str]) -> Any:
    """As JSON. What JSON lacks becomes `{"is": tag, "of": content}`."""

    def part(tag: str, suffix: str, data: bytes) -> dict[str, str]:
        return {"is": tag, "of": parts.setdefault(data, f"parts/{len(parts)}{suffix}")}

    if dataclasses.is_dataclass(value):
        tags = {kind: tag for tag, kind in (PARTS | MEMBERS).items()}
        tag = "family" if isinstance(value, Family) else tags[type(value)]
        return {"is": tag, "of": _encode_fields(value, parts)}
    if isinstance(value, np.ndarray):
        np.save(saved := io.BytesIO(), value, allow_pickle=False)
        return part("array", ".npy", saved.getvalue())
    if isinstance(value, bytes):
        return part("bytes", ".bin", value)
    if isinstance(value, Path):
        return part("file", value.suffix, value.read_bytes())
    if isinstance(value, Mapping):
        return {"is": "dict", "of": {key: _encode(item, parts) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(item, parts) for item in value]
    return value.item() if isinstance(value, np.generic) else value


@dataclasses.dataclass
class _Decoder:
    parts: Mapping[str, bytes]
    study: Study
    makers: Mapping[str, Callable[..., Any]]
    _files: dict[str, Path] = dataclasses.field(default_factory=dict)

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.decode, value))
        if not isinstance(value, dict) or "is" not in value:
            return value
        tag, content = value["is"], value["of"]
        if tag == "array":
            return np.load(io.BytesIO(self.parts[content]), allow_pickle=False)
        if tag == "bytes":
            return self.parts[content]
        if tag == "file":
            return self._files.get(content) or self._files.setdefault(content, self._write(content))
        fields = {name: self.decode(item) for name, item in content.items()}
        if tag == "family":
            [declared] = (each for each in self.study.families if each.name == fields["name"])
            return dataclasses.replace(declared, **fields)
        return fields if tag == "dict" else self.makers[tag](**fields)

    def _write(self, part: str) -> Path:
        """Workers open a model's networks by path, for as long as this process runs."""
        kept = ExitStack()
        path = kept.enter_context(scratch_folder()) / f"network{Path(part).suffix}"
        atexit.register(kept.close)
        try:
            path.write_bytes(self.parts[part])
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}. Set TMPDIR to a disk with room."
            ) from error
        return path
