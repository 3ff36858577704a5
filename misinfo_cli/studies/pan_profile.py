"""Which authors spread fake news? Stylometry and personality, or n-grams; a model a language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.data.units import PostFilter, Units
from misinfo_cli.engine.families import Family, simple_family
from misinfo_cli.engine.members import NgramMember
from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.engine.study import Exhibit, Method, PaperProtocol, Study
from misinfo_cli.features import personality, stylometry
from misinfo_cli.learn.classifiers import FOREST, NEIGHBOURS, SVM, TREE, Classifier
from misinfo_cli.studies.shared import FEED, LONG_FEEDS, TEXT_METHODS
from misinfo_cli.text.entities import mask_entities


@dataclass(frozen=True)
class Personality(Family):
    """A post's scores on Watson's traits, and an author's percentiles."""

    personality: Path | None = None

    def configured(self, options: FeatureOptions) -> Self:
        if "personality" not in options:
            return self
        return replace(self, personality=Path(options["personality"]))

    def post_columns(self, group: str) -> Sequence[str]:
        return list(personality.TRAITS)

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        texts, langs = posts["text"].tolist(), posts["lang"].tolist()
        return personality.score_posts(texts, langs, reference=self.personality, jobs=jobs)

    def transform(self, units: Units) -> pd.DataFrame:
        means, langs = super().transform(units), units.table["lang"].tolist()
        if units.kind == "post" or means.empty:
            return means
        return personality.percentiles(means, langs, reference=self.personality)

    def hub_models(self) -> list[tuple[str, str | None]]:
        reference = personality.open_reference(self.personality)
        return [(reference.model, reference.revision)]

    def pinned(self) -> Self:
        return replace(self, personality=self.personality or personality.BUNDLED)


def _exhibits(
    data: TrainingSet, table: pd.DataFrame, columns: Mapping[str, str], seed: int
) -> list[Exhibit]:
    """The stylometry paper's two figures."""
    if data.units.kind == "post" or not set(personality.TRAITS) <= set(table):
        return []
    labels, first = (
        pd.Series(np.array(data.classes)[data.targets]),
        data.column("position").argmin(),
    )
    caution = "These percentiles are features of the text, not a psychological assessment."
    by_class, author = {"table": table, "labels": labels}, {"author": table.iloc[first]}
    named = f"Author {data.column('id')[first]}."
    return [
        Exhibit(f"The Big Five by class ({data.lang})", caution, "big-five", by_class),
        Exhibit(f"One author's traits ({data.lang})", named, "traits", author),
    ]


_C = [0.01, 0.1, 1, 10, 100]
_CLASSIFIERS = {
    "forest": Classifier(
        FOREST, {"max_depth": [3, 4, 5], "n_estimators": [25, 50, 100, 200]}, scaling=None
    ),
    "tree": Classifier(TREE, {"max_depth": [2, 3, 4, 5]}, scaling=None),
    "knn": Classifier(NEIGHBOURS, {"n_neighbors": range(3, 11)}),
    "svm": Classifier(
        SVM, [{"C": _C, "gamma": [0.001, 0.01, 0.1, 1, 10]}, {"C": _C, "kernel": ["linear"]}]
    ),
}

STUDY = Study(
    name="pan-profile",
    unit="author",
    families=(
        simple_family("style", stylometry.COLUMNS, stylometry.describe, whole_posts=True),
        Personality("personality", ("personality",)),
        FEED,
    ),
    methods={
        "stylometry": Method(
            groups=("style", "personality"),
            classifiers=_CLASSIFIERS,
            protocol=PaperProtocol(0.2, repeats=100, classifiers=("tree", "knn", "svm", "forest")),
        ),
        **TEXT_METHODS,
        "ngrams": Method(
            {"ngrams": NgramMember()},
            options=LONG_FEEDS,
            protocol=PaperProtocol(members={"ngrams": NgramMember(cleanup="paper")}),
        ),
    },
    feature_method="stylometry",
    papers=(
        "Fake News Spreaders Profiling Through Behavioural Analysis",
        "Profiling Fake News Spreaders using Characters and Words N-grams",
    ),
    # On five posts an English verdict is little better than chance.
    author_filter=PostFilter(min_posts=10, max_posts=100),
    min_described=1,
    clean=mask_entities,
    by_language=True,
    exhibits=_exhibits,
)
