"""A trained model, and its file: a zip of a JSON manifest and inert parts."""

import atexit
import dataclasses
import io
import json
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

import numpy as np

from misinfo_cli import __version__
from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.ensemble import Ensemble
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.settings import Settings
from misinfo_cli.features.entropy import Entropy
from misinfo_cli.io.output import atomic_path
from misinfo_cli.io.scratch import scratch_folder
from misinfo_cli.io.sources import PathLike
from misinfo_cli.io.unpacking import check_expansion
from misinfo_cli.learn.ngram_svm import NgramSvm
from misinfo_cli.learn.predictors import PREDICTORS
from misinfo_cli.learn.tabular import Tabular

FORMAT = 1

_MANIFEST = "manifest.json"
_LIBRARIES = ("numpy", "scikit-learn", "lightgbm", "spacy", "onnxruntime", "transformers")


@dataclass(frozen=True)
class Model:
    """An ensemble for each language, and all that it takes to see posts as they did."""

    study: str
    method: str
    classifier: str
    #: The negative label, then the positive.
    labels: tuple[str, str]
    #: Each feature's group.
    features: dict[str, str]
    settings: Settings
    ensembles: dict[str, Ensemble]
    #: What drove the training units' scores, as columns: see `explain`.
    drivers: dict[str, list[Any]]

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        parts: dict[str, bytes] = {}
        libraries = {"misinfo": __version__} | {name: metadata.version(name) for name in _LIBRARIES}
        manifest = {"format_version": FORMAT, "libraries": libraries} | _encode(self, parts)["of"]
        with atomic_path(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, data in (
                {_MANIFEST: json.dumps(manifest, indent=1).encode()} | parts
            ).items():
                # Large parts are weights, which would not repay the time.
                packing = zipfile.ZIP_DEFLATED if len(data) < 1 << 20 else zipfile.ZIP_STORED
                # A bare ZipInfo has a fixed date, so the same model is the same bytes.
                archive.writestr(zipfile.ZipInfo(name), data, packing)


#: The only classes that a file can name. Their names and fields are part of the format.
_CLASSES = {
    kind.__name__: kind
    for kind in (Settings, Ensemble, Tabular, NgramSvm, Entropy, *PREDICTORS, *get_args(Member))
}


def load_model(path: PathLike) -> Model:
    """Open a model file. Nothing in it is run."""
    with Path(path).open("rb") as stream:
        if stream.read(2) != b"PK":
            raise InputError(
                f"{path} is not a misinfo model (pickles are never opened). Make one with `train`."
            )
        try:
            with zipfile.ZipFile(stream) as archive:
                if _MANIFEST not in archive.namelist():
                    raise InputError(f"{path} is not a misinfo model. Make one with `train`.")
                unpacked = sum(entry.file_size for entry in archive.infolist())
                check_expansion(str(path), Path(path).stat().st_size, unpacked)
                manifest = json.loads(archive.read(_MANIFEST))
                if (version := manifest["format_version"]) > FORMAT:
                    raise InputError(f"{path} has the newer format {version}. Upgrade misinfo.")
                names = [field.name for field in dataclasses.fields(Model)]
                return Model(**{name: _decode(manifest[name], archive) for name in names})
        except InputError:
            raise
        except Exception as error:  # each of zip, its codecs, JSON and NumPy has its own
            raise InputError(f"{path} is damaged ({error}). Copy or train it again.") from error


def _encode(value: Any, parts: dict[str, bytes]) -> Any:
    """As JSON. What JSON lacks becomes `{"is": kind, "of": content}`."""

    def part(kind: str, suffix: str, data: bytes) -> dict[str, str]:
        parts[name := f"parts/{len(parts)}{suffix}"] = data
        return {"is": kind, "of": name}

    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        fields = {name: _encode(getattr(value, name), parts) for name in names}
        return {"is": type(value).__name__, "of": fields}
    if isinstance(value, np.ndarray):
        np.save(saved := io.BytesIO(), value, allow_pickle=False)
        return part("array", ".npy", saved.getvalue())
    if isinstance(value, bytes):
        return part("bytes", ".bin", value)
    if isinstance(value, Path):
        return part("file", value.suffix, value.read_bytes())
    if isinstance(value, dict):
        return {"is": "dict", "of": {key: _encode(item, parts) for key, item in value.items()}}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(value, dict):
        return value
    kind, content = value["is"], value["of"]
    if kind == "array":
        return np.load(io.BytesIO(archive.read(content)), allow_pickle=False)
    if kind == "bytes":
        return archive.read(content)
    if kind == "file":
        # Workers open a model's networks by path, for as long as this process runs.
        kept = ExitStack()
        path = kept.enter_context(scratch_folder()) / f"network{Path(content).suffix}"
        atexit.register(kept.close)
        path.write_bytes(archive.read(content))
        return path
    fields = {name: _decode(item, archive) for name, item in content.items()}
    return fields if kind == "dict" else _CLASSES[kind](**fields)
