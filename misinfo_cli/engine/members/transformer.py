"""An encoder fine-tuned on posts. An author's score is the mean of their posts'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.members.base import Member, contribution_table, strongest_posts
from misinfo_cli.engine.members.embeddings import (
    MOST_POSTS,
    NO_ENCODER,
    choose_encoder,
    named,
    suits_quick_tuning,
)
from misinfo_cli.engine.options import FitOptions
from misinfo_cli.networks.encoders import hub

_POSTS_FOR_THE_SHIFT = 150


@dataclass(frozen=True, kw_only=True)
class TransformerMember(Member):
    """Without an `encoder`, the units' language chooses one."""

    encoder: str | None = None
    revision: str | None = None
    #: Tune only a small encoder's top layers, for one epoch, and only where that is known to pay.
    quick: bool = False
    weights: bytes = b""

    fitted_once = True

    def configured(self, options: FitOptions) -> Self:
        return replace(self, encoder=str(options["encoder"])) if "encoder" in options else self

    def adapt(self, units: Units) -> Self | None:
        if self.quick:
            if self.encoder or len(units) > MOST_POSTS or not suits_quick_tuning(units):
                return None
        elif self.encoder == NO_ENCODER:
            raise InputError('`method="transformer"` needs an encoder to fine-tune.')
        encoder = self.encoder or choose_encoder(
            units, hub.SMALL_MODEL if self.quick else hub.BASE_MODEL
        )
        return replace(self, encoder=encoder, revision=hub.revision(encoder))

    def fit(self, units: Units, targets: np.ndarray, seed: int) -> Self:
        split = np.arange(len(units)), np.zeros(0, int)
        return self.fit_once(units, targets, split, [], seed)[0]

    def fit_once(
        self, units: Units, targets: np.ndarray, split: Split, tested: Sequence[Units], seed: int
    ) -> tuple[Self, np.ndarray]:
        """The test units are scored near the end of training, and then learned too."""
        from misinfo_cli.networks.finetune.transformer import fine_tune

        rows = np.concatenate(split)
        seen = units.take(rows)
        held = np.flatnonzero(seen.owners >= len(split[0]))
        tuned = fine_tune(
            seen.texts,
            targets[rows][seen.owners],
            held_out=held,
            seed=seed,
            jobs=units.jobs,
            **self._options(),
        )
        fitted, texts = replace(self, weights=tuned.weights), seen.posts["text"][held].tolist()
        early = _scores(tuned.held_out_logits)
        # The last steps move all scores up or down together, and the blend's bias must follow.
        if len(some := np.flatnonzero(~np.isnan(early[:, 0]))[:_POSTS_FOR_THE_SHIFT]):
            final = fitted._post_scores([texts[row] for row in some], units.jobs)
            early = early + (final - early[some]).mean(axis=0)
        by_text = dict(zip(texts, early, strict=True))
        scores = [_means(each, np.array([by_text[t] for t in each.texts])) for each in tested]
        return fitted, np.array(scores)

    def decision_function(self, units: Units) -> np.ndarray:
        return _means(units, self._post_scores(units.texts, units.jobs))

    def contributions(self, units: Units, target: int) -> pd.DataFrame:
        pulls = self._post_scores(units.texts, units.jobs)
        scores = _means(units, pulls)[:, target]
        posts = strongest_posts(units, pulls[:, target] * np.sign(scores)[units.owners])
        return contribution_table(unit=np.arange(len(units)), contribution=scores, post=posts)

    def seconds(self, units: Units, fits: int) -> float:
        from misinfo_cli.networks.finetune.transformer import estimate_seconds

        return estimate_seconds(units.texts, folds=fits, jobs=1, **self._options())

    def hub_models(self) -> list[tuple[str, str | None]]:
        from misinfo_cli.networks.finetune.bundle import base_model

        return [base] if (base := base_model(self.weights)) else []

    def describe(self) -> str:
        layers = "its top layers" if self.quick else "all layers"
        return f"{named(self.encoder or '', self.revision)} with {layers} fine-tuned"

    def _options(self) -> dict[str, Any]:
        from misinfo_cli.networks.finetune.transformer import FULL, QUICK

        recipe = QUICK if self.quick else FULL
        return {
            "model": self.encoder,
            "revision": self.revision,
            "recipe": recipe,
        }

    def _post_scores(self, texts: list[str], jobs: int) -> np.ndarray:
        from misinfo_cli.networks.finetune.transformer import logits

        return _scores(logits(self.weights, texts, jobs=jobs))


def _scores(logits: np.ndarray) -> np.ndarray:
    return logits - (logits[:, :1] if logits.shape[1] == 2 else logits.mean(axis=1, keepdims=True))


def _means(units: Units, scores: np.ndarray) -> np.ndarray:
    return pd.DataFrame(scores).groupby(units.owners).mean().to_numpy()
