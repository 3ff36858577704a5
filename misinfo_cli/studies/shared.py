"""The declarations that several studies share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from misinfo_cli.engine.families import Family, simple_family
from misinfo_cli.engine.members import EmbeddingMember, NgramMember, TransformerMember
from misinfo_cli.engine.options import FeatureOptions, FitOptions
from misinfo_cli.engine.study import Method
from misinfo_cli.features import feed
from misinfo_cli.learn.classifiers import LIGHTGBM, Classifier
from misinfo_cli.learn.ngram_svm import Weighting

FEED = simple_family("feed", feed.COLUMNS, feed.describe, statistics=("mean", "std"))

_NGRAMS = {
    "ngrams": NgramMember(),
    "presence": NgramMember(weighting=Weighting("binary", idf=False, contrast=1), posts_only=True),
}
#: The papers read 100 posts of an author. N-grams are cheap, and gain from more.
LONG_FEEDS = FitOptions(max_posts=500)
# Not tuned: with a few hundred authors that would chase noise.
_BOOSTED = {"n_estimators": 120, "learning_rate": 0.08, "num_leaves": 10, "extra_trees": True}

#: The methods of every study. Each member says for which units it is worth its time.
TEXT_METHODS: Mapping[str, Method] = {
    "stack": Method(
        {
            **_NGRAMS,
            "embeddings": EmbeddingMember(slow=True),
            "transformer": TransformerMember(slow=True, quick=True),
        },
        ("feed",),
        {"lightgbm": Classifier(LIGHTGBM, parameters=_BOOSTED, scaling=None)},
        options=LONG_FEEDS,
    ),
    "ngrams": Method(_NGRAMS, options=LONG_FEEDS),
    "transformer": Method({"transformer": TransformerMember(), **_NGRAMS}),
}


@dataclass(frozen=True)
class TaggedFamily(Family):
    """A family that needs the tagger."""

    #: A file like the bundled tagger's, or a spaCy model's name or folder.
    tagger: Path | str | None = None

    def configured(self, options: FeatureOptions) -> Self:
        if "tagger" not in options:
            return self
        path = Path(options["tagger"])
        return replace(self, tagger=path if path.is_file() else str(options["tagger"]))

    def pinned(self) -> Self:
        from misinfo_cli.networks.tagger.tagging import BUNDLED_TAGGER

        if isinstance(self.tagger, str) and Path(self.tagger).is_dir():
            return replace(self, tagger=str(Path(self.tagger).resolve()))
        return replace(self, tagger=self.tagger or BUNDLED_TAGGER)
