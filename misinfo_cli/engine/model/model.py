"""A trained model, and the parts that its file can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from misinfo_cli import __version__
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import PathLike
from misinfo_cli.engine.data.units import PostFilter, Unit
from misinfo_cli.engine.fitting import familiarity
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.fitting.familiarity import Familiarity
from misinfo_cli.engine.members import MEMBERS, Member
from misinfo_cli.engine.members.embeddings import EmbeddingView
from misinfo_cli.engine.model.archive import write_archive
from misinfo_cli.engine.study import Study
from misinfo_cli.features.vocabulary import Entropy
from misinfo_cli.learn import predictors
from misinfo_cli.learn.calibration import BY_CLASS, Blend
from misinfo_cli.learn.ngram_svm import NgramSvm
from misinfo_cli.learn.tabular import Tabular

FORMAT = 2
_LIBRARIES = ("numpy", "scikit-learn", "lightgbm", "spacy", "onnxruntime", "transformers")


@dataclass(frozen=True)
class HeldOut:
    """Training units as the model sees new ones: scored and blended without them."""

    log_odds: np.ndarray = field(metadata=BY_CLASS)
    targets: np.ndarray
    groups: np.ndarray
    randomly_sampled: np.ndarray = field(metadata={"stored_as": "typical"})
    digests: np.ndarray
    unlike: np.ndarray


@dataclass(frozen=True)
class Submodel:
    """What judges one language. A model of format 1 has only the ensemble."""

    ensemble: Ensemble
    familiarity: Familiarity | None = None
    held_out: HeldOut | None = None


@dataclass(frozen=True)
class Model:
    """A submodel for each language, and all that it takes to see posts as they did."""

    study: str
    method: str
    classifier: str
    unit: Unit
    #: With two classes, the negative label and then the positive.
    labels: Sequence[str]
    #: Each feature's group.
    features: Mapping[str, str]
    post_filter: PostFilter
    submodels: Mapping[str, Submodel]
    #: What drove the training units' scores, as columns.
    importances: Mapping[str, Sequence[Any]]
    #: The training units' digests.
    trained_on: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    #: How it was made: `inputs` with their hashes, `seed`, and `scores` for each language.
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return (
            f"Model(study={self.study!r}, method={self.method!r}, unit={self.unit!r}, "
            f"labels={list(self.labels)!r})"
        )

    @property
    def members(self) -> list[Member]:
        """The members of every language's submodel."""
        return [m for each in self.submodels.values() for m in each.ensemble.members.values()]

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        versions = {name: metadata.version(name) for name in _LIBRARIES}
        header = {"format_version": FORMAT, "libraries": {"misinfo": __version__, **versions}}
        write_archive(Path(path), header, self, PARTS | MEMBERS)

    def require_study(self, study: Study) -> None:
        """Refuse another study's model."""
        if self.study != study.name:
            raise InputError(f"That is a {self.study} model. Use it with `misinfo {self.study}`.")


#: With `MEMBERS` and the study's families, all that a file can name. The tags and the classes'
#: fields are the format; the classes' names are not.
PARTS: dict[str, type] = {
    "blend": Blend,
    "check": familiarity.Check,
    "contrast-check": familiarity.Contrast,
    "embedding-view": EmbeddingView,
    "ensemble": Ensemble,
    "entropy": Entropy,
    "familiarity": Familiarity,
    "gaussians": predictors.Gaussians,
    "held-out": HeldOut,
    "kernel": predictors.Kernel,
    "lightgbm": predictors.Booster,
    "linear": predictors.Linear,
    "neighbours": predictors.Neighbours,
    "ngram-svm": NgramSvm,
    "perceptron": predictors.Perceptron,
    "post-filter": PostFilter,
    "range-check": familiarity.FeatureRange,
    "submodel": Submodel,
    "tabular": Tabular,
    "trees": predictors.Trees,
    "vocabulary-check": familiarity.Vocabulary,
}
