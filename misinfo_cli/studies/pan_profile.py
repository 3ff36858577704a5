"""Which authors spread fake news? Stylometry and personality, or n-grams; a model a language."""

from dataclasses import replace

import pandas as pd

from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import Family, Method, Protocol, Study, simple_family
from misinfo_cli.features import personality, stylometry
from misinfo_cli.learn import classifiers
from misinfo_cli.learn.classifiers import Classifier
from misinfo_cli.networks import hub
from misinfo_cli.studies.shared import FEED, text_methods
from misinfo_cli.text.cleanup import mask_entities


def _score_traits(posts: pd.DataFrame, settings: Settings, jobs: int) -> pd.DataFrame:
    texts, langs = posts["text"].tolist(), posts["lang"].tolist()
    return personality.score_posts(texts, langs, reference=settings.personality, jobs=jobs)


def _rank_traits(means: pd.DataFrame, langs: pd.Series, settings: Settings) -> pd.DataFrame:
    return personality.percentiles(means, langs.tolist(), reference=settings.personality)


_STYLE = simple_family("style", stylometry.COLUMNS, stylometry.describe, whole_posts=True)
_PERSONALITY = Family(
    ("personality",),
    lambda *_: list(personality.TRAITS),
    _score_traits,
    finish=_rank_traits,
    pin=lambda settings: replace(settings, personality=settings.personality or personality.BUNDLED),
)
_FAMILIES = (_STYLE, _PERSONALITY)

_C = [0.01, 0.1, 1, 10, 100]
_CLASSIFIERS = {
    "forest": Classifier(
        classifiers.forest, [{"max_depth": [3, 4, 5], "trees": [25, 50, 100, 200]}], None
    ),
    "tree": Classifier(classifiers.tree, [{"max_depth": [2, 3, 4, 5]}], None),
    "knn": Classifier(classifiers.neighbours, [{"k": range(3, 11)}]),
    "svm": Classifier(
        classifiers.svm,
        [{"C": _C, "gamma": [0.001, 0.01, 0.1, 1, 10]}, {"C": _C, "kernel": ["linear"]}],
    ),
}

PAN_PROFILE = Study(
    name="pan-profile",
    unit="author",
    families=(*_FAMILIES, FEED),
    methods={
        "stylometry": Method(
            ("features",),
            tuple(family.groups[0] for family in _FAMILIES),
            _CLASSIFIERS,
            protocol=Protocol(0.2, repeats=100, classifiers=("tree", "knn", "svm", "forest")),
        ),
        "ngrams": Method(("ngrams",), protocol=Protocol(settings={"paper_ngrams": True})),
        **text_methods(("style",)),
    },
    feature_method="stylometry",
    defaults=Settings(max_posts=100, encoder=hub.MULTILINGUAL_MODEL),
    clean=mask_entities,
    by_language=True,
    # On five posts an English verdict is little better than chance.
    fewest_judged=10,
)
