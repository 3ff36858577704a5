"""Who writes like a conspiracy theorist? Emotions, idioms and linguistic features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from misinfo_cli.engine.data.units import PostFilter
from misinfo_cli.engine.families import Family
from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.engine.study import Method, PaperProtocol, Study
from misinfo_cli.features import linguistic, zero_shot
from misinfo_cli.learn.classifiers import CLASSIFIERS
from misinfo_cli.networks.encoders import hub
from misinfo_cli.networks.zero_shot.phrases import as_phrases
from misinfo_cli.networks.zero_shot.student import BUNDLED_STUDENT
from misinfo_cli.studies.conspiracy_figures import exhibits
from misinfo_cli.studies.shared import FEED, TEXT_METHODS, TaggedFamily

STATISTICS = ("mean", "median", "std", "min", "max", "q1", "q3")


@dataclass(frozen=True)
class ZeroShot(Family):
    """Emotions and idioms. Naming a `zero_shot_model` asks for the exact scorer."""

    scorer: str | None = None
    student: Path | None = None
    idioms: tuple[str, ...] | None = None
    zero_shot_model: str | None = None
    zero_shot_revision: str | None = None
    bfloat16: bool = False

    @property
    def _scorer(self) -> str:
        return self.scorer or ("exact" if self.zero_shot_model else "student")

    @property
    def _model(self) -> str:
        return self.zero_shot_model or hub.ZERO_SHOT_MODEL

    def configured(self, options: FeatureOptions) -> Self:
        idioms, student = options.get("idioms"), options.get("student")
        return replace(
            self,
            scorer=options.get("scorer"),
            student=Path(student) if student else None,
            idioms=None if idioms is None else as_phrases(idioms),
            zero_shot_model=str(options.get("zero_shot_model", "")) or None,
            bfloat16=options.get("bfloat16", False),
        )

    def post_columns(self, group: str) -> Sequence[str]:
        idioms = self.idioms
        if idioms is None and self.student and self._scorer == "student":
            idioms = zero_shot.student_idioms(self.student)
        return zero_shot.columns([group], idioms)

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        return zero_shot.score_posts(
            posts["text"].tolist(),
            groups=self.groups,
            scorer=self._scorer,
            student=self.student,
            model=self._model,
            revision=self.zero_shot_revision,
            idioms=self.idioms,
            bfloat16=self.bfloat16,
            jobs=jobs,
        )

    def pinned(self) -> Self:
        if self._scorer == "exact":
            return replace(self, zero_shot_revision=hub.revision(self._model))
        return replace(self, student=Path(self.student or BUNDLED_STUDENT))

    def hub_models(self) -> list[tuple[str, str | None]]:
        return [(self._model, self.zero_shot_revision)] if self._scorer == "exact" else []

    def scorer_name(self) -> str:
        return self._model if self._scorer == "exact" else self._scorer


@dataclass(frozen=True)
class Linguistic(TaggedFamily):
    """The paper's 72 linguistic features."""

    def post_columns(self, group: str) -> Sequence[str]:
        return linguistic.GROUPS[group]

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        texts = posts["text"].tolist()
        return linguistic.describe_posts(texts, groups=self.groups, tagger=self.tagger, jobs=jobs)

    def pinned(self) -> Self:
        return self if self.groups == ("readability",) else super().pinned()


_LINGUISTIC = tuple(linguistic.GROUPS)

STUDY = Study(
    name="conspiracy",
    unit="author",
    families=(
        ZeroShot("zero-shot", zero_shot.GROUPS, STATISTICS),
        Linguistic("linguistic", _LINGUISTIC, STATISTICS),
        FEED,
    ),
    methods={
        "paper": Method(
            groups=(*zero_shot.GROUPS, *_LINGUISTIC),
            classifiers=CLASSIFIERS,
            options={"undersample": True, "english_only": True},
            protocol=PaperProtocol(
                test_share=0.15,
                classifiers=tuple(CLASSIFIERS),
                groups=("emotions", "idioms", "linguistic"),
            ),
        ),
        **TEXT_METHODS,
    },
    feature_method="paper",
    papers=("Unveiling Online Conspiracy Theorists: a Text-Based Approach and Characterization",),
    author_filter=PostFilter(reposts=False, min_posts=10, max_posts=100),
    per_post_if_needed=True,
    aliases={"linguistic": _LINGUISTIC},
    exhibits=exhibits,
)
