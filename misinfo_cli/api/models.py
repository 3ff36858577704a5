"""Model files, the networks that they use, and a student of one's own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs, PathLike, Phrases
from misinfo_cli.engine.commands import info
from misinfo_cli.engine.model.file import open_model
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.study import Study
from misinfo_cli.io.files.destinations import atomic_path
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.networks.encoders import hub
from misinfo_cli.studies import find_study


class FittedClassifier(Protocol):
    """A `StudyClassifier` after `fit`."""

    model_: Model


type ModelLike = Model | PathLike | FittedClassifier


def load_model(path: PathLike) -> Model:
    """Open a model file. Nothing in it is run."""
    return open_model(path, find_study)[0]


def as_model(model: ModelLike, study: str | Study) -> Model:
    """The model, opened if it is a path. Another study's is refused."""
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if not isinstance(found := getattr(model, "model_", model), Model):
        raise InputError(
            f"Give a model, its path or a fitted StudyClassifier, not {type(model).__name__}"
            + (" before `fit`." if hasattr(model, "fit") else ".")
        )
    found.require_study(find_study(study))
    return found


def model_info(path: PathLike) -> pd.DataFrame:
    """What a model is, what it was trained on, and how well it did."""
    return info.model_info(path, find_study)


def list_models() -> pd.DataFrame:
    """Which networks are bundled, cached, or still to be downloaded."""
    from misinfo_cli.networks import inventory

    return inventory.list_models()


def download_models(models: Sequence[PathLike] = ()) -> pd.DataFrame:
    """Fetch Hugging Face models: by name, those that a model file needs, or else the defaults."""
    from misinfo_cli.networks import inventory

    names = [] if models else list(inventory.HUB_MODELS)
    for given in models:
        if Path(given).is_file():
            needed = (each for member in load_model(given).members for each in member.hub_models())
            names += [f"{name}@{commit}" if commit else name for name, commit in needed]
        else:
            names.append(str(given))
    return inventory.download_models(list(dict.fromkeys(names)))


def distill(
    inputs: Inputs,
    output: PathLike,
    *,
    idioms: Phrases | None = None,
    pairs: int | None = None,
    max_posts: int = 20_000,
    epochs: int = 4,
    zero_shot_model: str = hub.ZERO_SHOT_MODEL,
    start: str | None = None,
    reading: Reading | None = None,
    seed: int = 0,
    jobs: int = 0,
) -> pd.DataFrame:
    """Train a student of the zero-shot model for these phrases, and write it to `output`.

    The table gives each phrase's correlation with the teacher on posts that were held out.
    """
    from misinfo_cli.networks.distill import distill as training
    from misinfo_cli.networks.zero_shot import phrases

    distilled = training.distill(
        (text for posts in PostStream(inputs, reading) for text in posts["text"]),
        phrases.IDIOMS if idioms is None else phrases.as_phrases(idioms),
        answers=pairs,
        max_posts=max_posts,
        model=zero_shot_model,
        start=start,
        schedule=training.Schedule(epochs=epochs, seed=seed),
        jobs=jobs,
    )
    with atomic_path(Path(output)) as partial:
        partial.write_bytes(distilled.file)
    return distilled.fidelity
