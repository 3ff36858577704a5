"""A trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.ensemble import Ensemble
from misinfo_cli.engine.familiarity import Familiarity
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.study import Study
from misinfo_cli.engine.units import PostFilter, Unit
from misinfo_cli.io.sources import PathLike


@dataclass(frozen=True)
class HeldOut:
    """Training units as the model sees new ones: from a fold that left them out."""

    log_odds: np.ndarray
    targets: np.ndarray
    groups: np.ndarray
    typical: np.ndarray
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

    @property
    def members(self) -> list[Member]:
        """Those of every language."""
        return [m for each in self.submodels.values() for m in each.ensemble.members.values()]

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        from misinfo_cli.engine.model_file import save_model

        save_model(self, path)

    def require_study(self, study: Study) -> None:
        """Refuse another study's model."""
        if self.study != study.name:
            raise InputError(f"That is a {self.study} model. Use it with `misinfo {self.study}`.")
