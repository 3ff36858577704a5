"""The models that the commands use: those in the package, and those from Hugging Face."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.tagger import tagging as tagger
from misinfo_cli.networks.zero_shot import student

_BUNDLED = {
    "tagger": (tagger.BUNDLED_TAGGER, "linguistic features"),
    "student": (student.BUNDLED_STUDENT, "emotions and idioms"),
}
HUB_MODELS = {
    hub.ENCODER_MODEL: "posts match in English",
    hub.SMALL_MODEL: "the default method in English",
    hub.BASE_MODEL: "--method transformer in English",
    hub.MULTILINGUAL_MODEL: "other languages, personality traits",
    hub.ZERO_SHOT_MODEL: "--scorer exact, models distill",
}


def list_models(names: Sequence[str] | None = None) -> pd.DataFrame:
    """A row for each of `names`, or for each default model. This never goes online."""
    rows = []
    for name, commit in map(_name_and_commit, [*_BUNDLED, *HUB_MODELS] if names is None else names):
        path: Path | None
        if name in _BUNDLED:
            path, use = _BUNDLED[name]
            status, revision = "bundled" if path.is_file() else "missing", None
        elif Path(name).is_dir():
            path, use, status, revision = Path(name), "", "folder", None
        else:
            path, use = hub.cached(name, commit), HUB_MODELS.get(name, "")
            status, revision = ("cached", path.name) if path else ("not downloaded", None)
        rows.append((name, status, _megabytes(path), use, revision, path and str(path)))
    return pd.DataFrame(rows, columns=["name", "status", "megabytes", "use", "revision", "path"])


def download_models(names: Sequence[str]) -> pd.DataFrame:
    """Fetch the models, each a NAME or a NAME@COMMIT, unless they are cached; then list them."""
    for name in names:
        if name not in _BUNDLED:
            hub.fetch(*_name_and_commit(name))
    return list_models(names)


def _name_and_commit(given: str) -> tuple[str, str | None]:
    name, _, commit = given.partition("@")
    return (given, None) if Path(given).is_dir() else (name, commit or None)


def _megabytes(path: Path | None) -> float | None:
    if path is None or not path.exists():
        return None
    files = path.iterdir() if path.is_dir() else [path]
    return round(sum(file.stat().st_size for file in files if file.is_file()) / 1e6, 1)
