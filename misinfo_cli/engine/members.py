"""A model's members. Each fits on one view, and hands back held-out scores for the blend.

The fitted classes' fields are part of the model file's format.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from misinfo_cli.engine import grams
from misinfo_cli.engine.study import ENTROPY, Plan
from misinfo_cli.engine.views import Views
from misinfo_cli.features.entropy import Entropy, learn_entropy
from misinfo_cli.learn.classifiers import Classifier, logistic, svm
from misinfo_cli.learn.ngram_svm import FEW_UNITS, NgramSvm, fit_ngram_svm
from misinfo_cli.learn.predictors import Predictor
from misinfo_cli.learn.splits import Split
from misinfo_cli.learn.tabular import Tabular, fit_tabular
from misinfo_cli.learn.tuning import tune
from misinfo_cli.text.ngrams import CHARS, WORDS


@dataclass(frozen=True)
class Training:
    """What a member is fitted on."""

    plan: Plan
    views: Views
    targets: np.ndarray
    splits: Sequence[Split]
    seed: int
    jobs: int = 1
    #: False where nothing will be calibrated.
    need_scores: bool = True


@dataclass(frozen=True)
class TableMember:
    """A classifier on the study's features."""

    model: Tabular
    entropy: Entropy | None = None

    def score(self, views: Views, jobs: int) -> np.ndarray:
        return self.model.score(with_entropy(views, self.entropy))


@dataclass(frozen=True)
class NgramMember:
    """An SVM on n-grams. `typical` is each n-gram's mean share of a training unit's score."""

    model: NgramSvm
    typical: np.ndarray

    def score(self, views: Views, jobs: int) -> np.ndarray:
        return self.model.score(views["ngrams"])


@dataclass(frozen=True)
class EmbeddingMember:
    """A classifier on a unit's mean sentence embedding."""

    model: Predictor

    def score(self, views: Views, jobs: int) -> np.ndarray:
        return self.model.score(views["embeddings"])


@dataclass(frozen=True)
class TransformerMember:
    """An encoder fine-tuned on posts. An author's score is the mean of their posts'."""

    weights: bytes

    def score(self, views: Views, jobs: int) -> np.ndarray:
        sizes = views["texts"].map(len).to_numpy()
        scores = self.score_posts(list(chain.from_iterable(views["texts"])), jobs)
        return np.add.reduceat(scores, sizes.cumsum() - sizes) / sizes

    def score_posts(self, texts: list[str], jobs: int) -> np.ndarray:
        from misinfo_cli.networks.transformer import logits, migrate_format1

        is_old = b'{"bias"' in self.weights[:9000]
        found = logits(migrate_format1(self.weights) if is_old else self.weights, texts, jobs=jobs)
        return found[:, 1] - found[:, 0]


Member = TableMember | NgramMember | EmbeddingMember | TransformerMember
#: A member, and each training unit's score from a fit that left it out (NaN if there was none).
Fitted = tuple[Member, np.ndarray]


def with_entropy(views: Views, entropy: Entropy | None) -> pd.DataFrame:
    """The table of features, with the one that is learned."""
    table = views["table"]
    return table.assign(**{ENTROPY: entropy.of(views["stems"])}) if entropy else table


def _fit_table(training: Training) -> Fitted:
    views, classifier = training.views, training.plan.classifier
    assert classifier
    entropy = learn_entropy([views["stems"]]) if "stems" in views else None
    model, scores = fit_tabular(
        classifier,
        with_entropy(views, entropy),
        training.targets,
        training.splits,
        training.seed,
        need_scores=training.need_scores,
    )
    return TableMember(model, entropy), scores


def _fit_ngrams(training: Training, only: int | None = None) -> Fitted:
    settings, counts = training.plan.settings, training.views["ngrams"]
    choices = grams.choices(settings)
    if only is not None:
        choices = [{only: choices[0][only]}]
    model, scores = fit_ngram_svm(
        counts,
        training.targets,
        training.splits,
        training.seed,
        choices,
        tf_idf=not settings.paper_ngrams,
    )
    typical = model.shares(counts).mean(axis=0)[np.searchsorted(counts.keys, model.keys)]
    return NgramMember(model, typical.astype(np.float32)), scores


def _fit_embeddings(training: Training) -> Fitted:
    rows = training.views["embeddings"]
    # One scale for all dimensions: their relative spread is what the encoder learned.
    variance = float(rows.var(axis=0).sum()) or 1.0
    # The kernel does better, but its cost grows with the square of the units.
    if len(rows) <= FEW_UNITS:
        classifier = Classifier(svm, [{"C": [2], "gamma": [0.5 / variance]}])
    else:
        classifier = Classifier(logistic, [{"C": [3 / variance]}])
    model, scores = tune(classifier, rows, training.targets, training.splits, training.seed)
    return EmbeddingMember(model), scores


def _fit_transformer(training: Training) -> Fitted:
    """Fine-tuning is too dear to repeat, so one small fold is kept back for calibration."""
    from misinfo_cli.networks.transformer import fine_tune

    settings, feeds = training.plan.settings, training.views["texts"]
    train, held = training.splits[0]
    weights = fine_tune(
        list(chain.from_iterable(feeds.iloc[train])),
        np.repeat(training.targets[train], feeds.iloc[train].map(len)),
        model=settings.encoder,
        revision=settings.encoder_revision,
        seed=training.seed,
        jobs=training.jobs,
    ).weights
    member, scores = TransformerMember(weights), np.full(len(feeds), np.nan)
    scores[held] = member.score({"texts": feeds.iloc[held]}, training.jobs)
    return member, scores


@dataclass(frozen=True)
class Kind:
    """The view that a member needs, and how to fit it."""

    view: str
    fit: Callable[[Training], Fitted]


MEMBERS: Mapping[str, Kind] = {
    "features": Kind("table", _fit_table),
    "ngrams": Kind("ngrams", _fit_ngrams),
    "characters": Kind("ngrams", partial(_fit_ngrams, only=CHARS)),
    "words": Kind("ngrams", partial(_fit_ngrams, only=WORDS)),
    "embeddings": Kind("embeddings", _fit_embeddings),
    "transformer": Kind("texts", _fit_transformer),
}


def views_for(members: Sequence[str], groups: Sequence[str]) -> list[str]:
    """The views that `members` need."""
    views = list(dict.fromkeys(MEMBERS[member].view for member in members))
    return views + ["stems"] * ("table" in views and ENTROPY in groups)
