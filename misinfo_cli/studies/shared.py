"""The declarations that several studies share."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import Method, simple_family
from misinfo_cli.features import feed
from misinfo_cli.learn.classifiers import Classifier, lightgbm
from misinfo_cli.networks.tagger.tagging import BUNDLED_TAGGER

FEED = simple_family("feed", feed.COLUMNS, feed.describe, statistics=("mean", "std"))


def text_methods(groups: tuple[str, ...], **boosting: Any) -> Mapping[str, Method]:
    """The stack, over a study's `groups` and the feed statistics, and the transformer.

    The stack's members are not tuned: with a few hundred authors that would chase noise.
    """
    settings = {"extra_trees": True, "num_leaves": 8, "trees": 200} | boosting
    boosted = Classifier(lightgbm, [{name: [value] for name, value in settings.items()}], None)
    members = ("features", "characters", "words", "embeddings")
    return {
        "stack": Method(members, (*groups, "feed"), {"lightgbm": boosted}),
        "transformer": Method(("transformer",)),
    }


def pin_tagger(settings: Settings) -> Settings:
    """Name the bundled tagger, unless another was chosen."""
    if isinstance(settings.tagger, str) and Path(settings.tagger).is_dir():
        return replace(settings, tagger=str(Path(settings.tagger).resolve()))
    return replace(settings, tagger=settings.tagger or BUNDLED_TAGGER)
