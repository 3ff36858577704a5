"""A classifier on a unit's mean sentence embedding."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from misinfo_cli.engine.data.units import Units, View
from misinfo_cli.engine.members.base import Member, contribution_table, strongest_posts
from misinfo_cli.engine.options import FitOptions
from misinfo_cli.learn.export import export
from misinfo_cli.networks.encoders import hub

log = logging.getLogger(__name__)

NO_ENCODER = "none"
#: With more labelled posts than this, a network takes an hour to add little to the n-grams.
MOST_POSTS = 30_000

_EMBEDDED_AT_ONCE = 50_000
_EXACT_ROWS = 10_000
_FEWEST_TO_TUNE = 1500
_SECONDS_A_CHARACTER = 2.5e-5


def suits_quick_tuning(units: Units) -> bool:
    """With enough posts, fine-tuning beats frozen embeddings and takes their place."""
    return units.kind == "post" and len(units) >= _FEWEST_TO_TUNE


def choose_encoder(units: Units, english: str = hub.SMALL_MODEL) -> str:
    """The `english` one, unless a tenth of the posts are in other languages."""
    return english if units.posts["english"].mean() >= 0.9 else hub.MULTILINGUAL_MODEL


@dataclass(frozen=True)
class EmbeddingView:
    """The mean of each unit's posts' embeddings. The fields are `embed`'s parameters."""

    model: str
    revision: str | None
    pooling: Any = None
    prefix: str | None = None
    truncate: bool = False
    int8: bool = True

    def transform(self, units: Units) -> np.ndarray:
        owners, texts = units.owners, units.texts
        cells = (
            (1 / np.bincount(owners)[owners]).astype(np.float32),
            (owners, np.arange(len(texts))),
        )
        means = sparse.csc_array(cells)
        parts = [
            slice(at, at + _EMBEDDED_AT_ONCE) for at in range(0, len(texts), _EMBEDDED_AT_ONCE)
        ]
        return np.asarray(sum(means[:, at] @ self.embed(texts[at], units.jobs) for at in parts))

    def embed(self, texts: list[str], jobs: int) -> np.ndarray:
        from misinfo_cli.networks.encoders.embeddings import embed

        return embed(texts, jobs=jobs, **vars(self))


@dataclass(frozen=True, kw_only=True)
class EmbeddingMember(Member):
    """An RBF SVM. Without an `encoder`, the units' language chooses one, and authors get none."""

    encoder: str | None = None
    view: EmbeddingView | None = None

    def configured(self, options: FitOptions) -> Self:
        return replace(self, encoder=str(options["encoder"])) if "encoder" in options else self

    def adapt(self, units: Units) -> Self | None:
        if self.encoder == NO_ENCODER or (not self.encoder and units.kind == "author"):
            return None
        if not self.encoder and len(units.posts) > MOST_POSTS:
            log.info(f"With over {MOST_POSTS:,} posts, the stack does without a network.")
            return None
        if not self.encoder and suits_quick_tuning(units):
            return None
        encoder = self.encoder or choose_encoder(units)
        return replace(self, encoder=encoder, view=EmbeddingView(encoder, hub.revision(encoder)))

    def views(self, units: Units) -> Sequence[View]:
        return [self.view] if self.view else []

    def features(self, units: Units) -> np.ndarray:
        assert self.view
        return units.view(self.view).astype(float)

    def fit_one(self, units: Units, targets: np.ndarray, seed: int) -> Any:
        from misinfo_cli.learn.kernel_svm import KernelSvm

        rows = self.features(units)
        # One scale for all dimensions: their relative spread is what the encoder learned.
        gamma = 0.5 / (float(rows.var(axis=0).sum()) or 1.0)
        svm = KernelSvm(C=2, gamma=gamma, exact_rows=_EXACT_ROWS, random_state=seed)
        return export(svm.fit(rows, targets))

    def contributions(self, units: Units, target: int) -> pd.DataFrame:
        assert self.view
        predictor, means = self.predictor(target), self.features(units)
        scores = predictor.decision_function(means)
        # A step from the unit's mean towards a post shows which way that post pulls.
        steps = 0.9 * means[units.owners] + 0.1 * self.view.embed(units.texts, units.jobs)
        pulls = predictor.decision_function(steps) * np.sign(scores)[units.owners]
        posts = strongest_posts(units, pulls)
        return contribution_table(unit=np.arange(len(units)), contribution=scores, post=posts)

    def seconds(self, units: Units, fits: int) -> float:
        return units.characters.sum() * _SECONDS_A_CHARACTER + fits * 1e-7 * len(units) ** 2

    def hub_models(self) -> list[tuple[str, str | None]]:
        return [(self.view.model, self.view.revision)] if self.view else []

    def describe(self) -> str:
        assert self.view
        return f"an RBF SVM on embeddings from {named(self.view.model, self.view.revision)}"


def named(model: str, revision: str | None) -> str:
    """A network as a methods section names it."""
    return f"{model} (revision {revision[:10]})" if revision else model
