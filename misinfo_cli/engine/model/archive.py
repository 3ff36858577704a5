"""The container of a model file: a zip of a JSON manifest and inert parts.

Reading one runs nothing in it. Dataclasses are stored under tags, field by field.
"""

import atexit
import dataclasses
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.families import Family
from misinfo_cli.io.files.destinations import atomic_path
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.io.files.unpacking import check_expansion
from misinfo_cli.learn.calibration import BY_CLASS, for_each_class

MANIFEST = "manifest.json"


def write_archive(
    path: Path, header: Mapping[str, Any], value: Any, classes: Mapping[str, type]
) -> None:
    """Write a dataclass's fields after `header`. The same value always gives the same bytes."""
    encoder = _Encoder({kind: tag for tag, kind in classes.items()})
    manifest = json.dumps({**header, **encoder.fields(value)}, indent=1).encode()
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for data, name in {manifest: MANIFEST, **encoder.parts}.items():
            # Large parts are weights, which would not repay the time.
            packing = zipfile.ZIP_DEFLATED if len(data) < 1 << 20 else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, packing)  # a bare ZipInfo has no date


def read_parts(path: Path) -> dict[str, bytes]:
    """Return the archive's files by name."""
    with path.open("rb") as stream:
        if (start := stream.read(2)) != b"PK":
            raise InputError(
                f"{path} is not a misinfo model (pickles are never opened). Make one with `train`."
            )
        data = start + stream.read()  # a pipe can't be read from its end, as a zip is
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if MANIFEST not in archive.namelist():
            raise InputError(f"{path} is not a misinfo model. Make one with `train`.")
        check_expansion(str(path), len(data), sum(each.file_size for each in archive.infolist()))
        return {name: archive.read(name) for name in archive.namelist()}


def _stored(part: Any, field: dataclasses.Field[Any]) -> Any:
    value = getattr(part, field.name)
    return np.diff(value) if field.metadata == BY_CLASS and value.shape[-1] == 2 else value


@dataclasses.dataclass
class _Encoder:
    tags: Mapping[type, str]
    parts: dict[bytes, str] = dataclasses.field(default_factory=dict)

    def fields(self, value: Any) -> dict[str, Any]:
        return {
            each.metadata.get("stored_as", each.name): self.encode(_stored(value, each))
            for each in dataclasses.fields(value)
            if each.metadata.get("stored", True)
        }

    def encode(self, value: Any) -> Any:
        """Spell a value in JSON. What JSON lacks becomes `{"is": tag, "of": content}`."""
        if dataclasses.is_dataclass(value):
            tag = "family" if isinstance(value, Family) else self.tags[type(value)]
            return {"is": tag, "of": self.fields(value)}
        if isinstance(value, np.ndarray):
            np.save(saved := io.BytesIO(), value, allow_pickle=False)
            return self._part("array", ".npy", saved.getvalue())
        if isinstance(value, bytes):
            return self._part("bytes", ".bin", value)
        if isinstance(value, Path):
            return self._part("file", value.suffix, value.read_bytes())
        if isinstance(value, Mapping):
            return {"is": "dict", "of": {key: self.encode(item) for key, item in value.items()}}
        if isinstance(value, list | tuple):
            return list(map(self.encode, value))
        return value.item() if isinstance(value, np.generic) else value

    def _part(self, tag: str, suffix: str, data: bytes) -> dict[str, str]:
        return {"is": tag, "of": self.parts.setdefault(data, f"parts/{len(self.parts)}{suffix}")}


@dataclasses.dataclass
class Decoder:
    """Turns a manifest's values back into objects. `makers` has a constructor for each tag."""

    parts: Mapping[str, bytes]
    families: tuple[Family, ...]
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
            [declared] = (each for each in self.families if each.name == fields["name"])
            return dataclasses.replace(declared, **fields)
        if tag == "dict":
            return fields
        make = self.makers[tag]
        for each in dataclasses.fields(make) if dataclasses.is_dataclass(make) else ():
            if stored := each.metadata.get("stored_as"):
                fields[each.name] = fields.pop(stored)
            if each.metadata == BY_CLASS:
                fields[each.name] = for_each_class(fields[each.name])
        return make(**fields)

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
