"""Open a model file of any released format."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import PathLike
from misinfo_cli.engine.members import MEMBERS
from misinfo_cli.engine.model import format1
from misinfo_cli.engine.model.archive import MANIFEST, Decoder, read_parts
from misinfo_cli.engine.model.model import FORMAT, PARTS, Model
from misinfo_cli.engine.study import Study


def open_model(path: PathLike, find_study: Callable[[str], Study]) -> tuple[Model, dict[str, Any]]:
    """Return the model and its manifest."""
    try:
        parts = read_parts(Path(path))
        manifest = json.loads(parts[MANIFEST])
        if (version := manifest["format_version"]) > FORMAT:
            raise InputError(f"{path} has the newer format {version}. Upgrade misinfo.")
        study = find_study(manifest["study"])
        decoder = Decoder(parts, study.families, format1.PARTS if version == 1 else PARTS | MEMBERS)
        fields = {name: decoder.decode(value) for name, value in manifest.items()}
        del fields["format_version"], fields["libraries"]
        return format1.migrate(fields, study) if version == 1 else Model(**fields), manifest
    except Exception as error:  # each of zip, its codecs, JSON and NumPy has its own
        if isinstance(error, InputError) or getattr(error, "filename", None):
            raise
        raise InputError(f"{path} is damaged ({error}). Copy or train it again.") from error
