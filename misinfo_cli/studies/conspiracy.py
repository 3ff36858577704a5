"""Which authors write like conspiracy theorists? Emotions, idioms and linguistic features."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import Family, Method, Protocol, Study
from misinfo_cli.features import linguistic, zero_shot
from misinfo_cli.learn.classifiers import CLASSIFIERS
from misinfo_cli.networks import hub
from misinfo_cli.networks.zero_shot.student import BUNDLED_STUDENT
from misinfo_cli.studies.shared import FEED, pin_tagger, text_methods

STATISTICS = ("mean", "median", "std", "min", "max", "q1", "q3")


def _zero_shot_columns(group: str, settings: Settings) -> Sequence[str]:
    idioms = settings.idioms
    if idioms is None and settings.student and settings.scorer == "student":
        idioms = zero_shot.student_idioms(settings.student)
    return zero_shot.columns([group], idioms)


def _score_phrases(posts: pd.DataFrame, settings: Settings, jobs: int) -> pd.DataFrame:
    return zero_shot.score_posts(
        posts["text"].tolist(),
        groups=_ZERO_SHOT.chosen(settings),
        scorer=settings.scorer,
        student=settings.student,
        model=settings.zero_shot_model,
        revision=settings.zero_shot_revision,
        idioms=settings.idioms,
        bfloat16=settings.bfloat16,
        jobs=jobs,
    )


def _pin_scorer(settings: Settings) -> Settings:
    if settings.scorer == "exact":
        return replace(settings, zero_shot_revision=hub.revision(settings.zero_shot_model))
    return replace(settings, student=settings.student or BUNDLED_STUDENT)


def _describe_language(posts: pd.DataFrame, settings: Settings, jobs: int) -> pd.DataFrame:
    texts, groups = posts["text"].tolist(), _LINGUISTIC.chosen(settings)
    return linguistic.describe_posts(texts, groups=groups, tagger=settings.tagger, jobs=jobs)


_ZERO_SHOT = Family(
    zero_shot.GROUPS, _zero_shot_columns, _score_phrases, STATISTICS, pin=_pin_scorer
)
_LINGUISTIC: Family = Family(
    tuple(linguistic.GROUPS),
    lambda group, _: linguistic.GROUPS[group],
    _describe_language,
    STATISTICS,
    pin=lambda given: given if _LINGUISTIC.chosen(given) == ["readability"] else pin_tagger(given),
)
_FAMILIES = (_ZERO_SHOT, _LINGUISTIC)
_GROUPS = tuple(group for family in _FAMILIES for group in family.groups)

CONSPIRACY = Study(
    name="conspiracy",
    unit="author",
    families=(*_FAMILIES, FEED),
    methods={
        "paper": Method(
            ("features",),
            _GROUPS,
            CLASSIFIERS,
            settings={"undersample": True},
            protocol=Protocol(
                test_share=0.15,
                classifiers=tuple(CLASSIFIERS),
                groups=("emotions", "idioms", "linguistic"),
            ),
        ),
        **text_methods(_GROUPS),
    },
    feature_method="paper",
    defaults=Settings(
        reposts=False, english_only=True, min_posts=10, max_posts=100, masked_ngrams=True
    ),
    aliases={"linguistic": _LINGUISTIC.groups},
)
