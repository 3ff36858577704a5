"""Is a unit like the training data? A model gives no verdict on one that is not.

Each check scores how like the training units a unit is, and cuts where all but a few held-out
training units pass. A unit that would be flagged must also be like the flagged class.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.fitting.fit import Fit
from misinfo_cli.engine.members.table import TableMember
from misinfo_cli.learn.ngram_svm import NgramSvm, Weighting, fit_ngram_svm
from misinfo_cli.text import everyday, ngrams
from misinfo_cli.text.language import UNKNOWN

UNLIKE = "unlike the training data"

#: The share of a model's own kind of units that each check may cost. Their losses overlap.
_LOSS = 0.015
#: The most of everyday text that may pass for the flagged class, whatever that costs.
_EVERYDAY_PASSING = 0.02
#: The part of a training word's probability that comes from everyday text.
_EVERYDAY_PART = 0.7
#: The probability of a word that everyday text is not known to use.
_RARE = 2e-6
#: A vocabulary's and a contrast's scores from here on pass, however narrow the training data.
_PLAIN_RATIO, _PLAIN_MARGIN = 0.3, 0.5
#: Enough units, and text, to learn what they are like.
_MOST_UNITS, _MOST_CHARACTERS = 20_000, 8_000_000


class Scorer(Protocol):
    """Higher is more like the training units."""

    def score(self, units: Units) -> np.ndarray: ...


@dataclass(frozen=True)
class _Tokens:
    def transform(self, units: Units) -> ngrams.Counts:
        return everyday.count_tokens(units.texts, units.owners, len(units))


@dataclass(frozen=True)
class Vocabulary:
    """The mean log-likelihood ratio of a unit's words: the training units' against everyday."""

    keys: np.ndarray
    #: Above that of a word which no training unit has.
    ratios: np.ndarray

    def score(self, units: Units) -> np.ndarray:
        counts = units.view(_Tokens())
        words = counts.matrix @ everyday.is_word(counts.keys).astype(float)
        total = counts.matrix @ counts.align(self.keys, self.ratios) + words * np.log(
            _EVERYDAY_PART
        )
        # A few words are weak evidence either way, and none are none at all.
        return np.where(words > 0, total / (words + 5), -np.inf)


@dataclass(frozen=True)
class Contrast:
    """An SVM that tells the training units from everyday text, by their words and marks."""

    svm: NgramSvm

    def score(self, units: Units) -> np.ndarray:
        return self.svm.decision_function(units.view(_Tokens()))


@dataclass(frozen=True)
class FeatureRange:
    """How near a unit's features are to the training units' means, where there is no text."""

    #: Without its predictors: it only names and computes the features.
    member: TableMember
    means: np.ndarray
    deviations: np.ndarray

    def score(self, units: Units) -> np.ndarray:
        distances = (self.member.features(units).to_numpy(float) - self.means) / self.deviations
        return -np.sqrt(np.square(np.nan_to_num(distances).clip(-5, 5)).mean(axis=1))


@dataclass(frozen=True)
class Check:
    """A scorer, and the least score that passes at each of the ensemble's lengths."""

    scorer: Scorer
    cuts: np.ndarray
    flagged_only: bool = False


@dataclass(frozen=True)
class Familiarity:
    """The checks for posts, those for a `features` table, and the languages of training."""

    text_checks: Sequence[Check]
    feature_checks: Sequence[Check]
    languages: Sequence[str]

    def failures(self, units: Units, ensemble: Ensemble) -> tuple[np.ndarray, np.ndarray]:
        """Which units can have no verdict, and which can't be flagged."""
        table, levels = units.table, ensemble.levels(units)
        unlike = (table["posts"] < ensemble.lengths[-1] / 2).to_numpy()
        if self.languages:
            unlike = unlike | ~_language(units).isin([*self.languages, UNKNOWN]).to_numpy()
        failed = {False: unlike, True: unlike}
        for check in (units.has_text and self.text_checks) or self.feature_checks:
            below = check.scorer.score(units) < check.cuts[levels]
            failed[check.flagged_only] = failed[check.flagged_only] | below
        return failed[False], failed[True]


def is_flagged(probabilities: np.ndarray, threshold: float = 0.5) -> np.ndarray:
    """Whether each verdict accuses its unit. With three classes or more, any verdict may."""
    return (probabilities[:, 1] >= threshold) | (probabilities.shape[1] > 2)


def fit_familiarity(
    data: TrainingSet, fit: Fit, flagged: np.ndarray, seed: int
) -> tuple[Familiarity, np.ndarray]:
    """The checks, and which units they turn away from a fold that left them out."""
    shares = _language(data.units).replace(UNKNOWN, None).value_counts(normalize=True)
    languages = sorted(shares.index[shares >= 0.002])
    text_checks, feature_checks = [], []
    if data.units.has_text:
        text_checks = _text_checks(data, fit, shares.index[shares >= 0.02].tolist(), seed)
    [member, *others] = fit.ensemble.members.values()
    if isinstance(member, TableMember) and member.reads_features and not others:
        feature_checks = [_fit_check(partial(_fit_range, member=member), data, fit)]
    unlike = ~_language(data.units).isin([*languages, UNKNOWN]).to_numpy()
    for check, scores in text_checks or feature_checks:
        unlike |= (scores < check.cuts[0]) & (flagged | (not check.flagged_only))
    of_text = [check for check, _ in text_checks]
    of_features = [check for check, _ in feature_checks]
    return Familiarity(of_text, of_features, languages), unlike


def _text_checks(
    data: TrainingSet, fit: Fit, languages: list[str], seed: int
) -> list[tuple[Check, np.ndarray]]:
    versions = data.units, *data.shortened.values()
    if data.units.characters.sum() < 2 * _MOST_CHARACTERS:
        for units in versions:
            units.view(_Tokens())
    known = list(filter(everyday.has_frequencies, languages))
    # Without a language's everyday words, anything in it scores high.
    cap, margin = (_PLAIN_RATIO, _PLAIN_MARGIN) if known == languages else (np.inf, np.inf)
    vocabulary, binary = partial(_fit_vocabulary, languages=known), len(data.classes) == 2
    checks = [_fit_check(vocabulary, data, fit, cap)]
    if binary:
        checks.append(_fit_check(vocabulary, data, fit, cap, flagged_only=True))
    contrast = partial(_fit_contrast, languages=known, seed=seed)
    check, scores = _fit_check(contrast, data, fit, margin, flagged_only=binary)
    # Where a class imitates everyday text, some of it must go unflagged for everyday text to.
    assert isinstance(check.scorer, Contrast)
    rows, floors = np.flatnonzero((data.targets == 1) | (not binary)), []
    for units in versions:
        others = _everyday_like(_some(units, rows), known, seed + 1)
        floors.append(
            np.quantile(check.scorer.svm.decision_function(others), 1 - _EVERYDAY_PASSING)
        )
    return [*checks, (replace(check, cuts=np.maximum(check.cuts, floors)), scores)]


def _language(units: Units) -> pd.Series:
    """A post that was translated counts as English."""
    langs = units.table["lang"]
    return langs.mask(units.table["english"] & (langs != UNKNOWN) & (units.kind == "post"), "en")


def _fit_check(
    learn: Callable[[Units], Scorer],
    data: TrainingSet,
    fit: Fit,
    cap: float = np.inf,
    flagged_only: bool = False,
) -> tuple[Check, np.ndarray]:
    """A check, learned from all units or from the positive ones, and all units' held-out scores."""
    among = (data.targets == 1) | (not flagged_only)
    versions = data.units, *data.shortened.values()
    scores = np.full((len(versions), len(data)), np.nan)
    for train, test in fit.splits:
        scorer = learn(_some(data.units, train[among[train]]))
        scores[:, test] = [scorer.score(units.take(test)) for units in versions]
    loss = min(2.5 * _LOSS, _LOSS / data.shares[1]) if flagged_only else _LOSS
    cuts = np.array([min(cap, _lower_bound(row[among & np.isfinite(row)], loss)) for row in scores])
    return Check(learn(_some(data.units, np.flatnonzero(among))), cuts, flagged_only), scores[0]


def _lower_bound(scores: np.ndarray, loss: float) -> float:
    """What a new score falls below with probability `loss`. A unit without words always does."""
    count = len(scores)
    if count < 3:
        return -1e9
    if loss * (count + 1) >= 1:
        return float(np.quantile(scores, loss, method="weibull"))
    # Too few for that quantile, so a normal distribution's prediction bound stands in.
    margin = stdtrit(count - 1, loss) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)
    return float(min(scores.min(), scores.mean() + margin) - 1e-9)


def _some(units: Units, rows: np.ndarray) -> Units:
    """A training set's order is as good as random, so its first units are a sample."""
    fitting = units.characters[rows].cumsum() <= _MOST_CHARACTERS
    return units.take(rows[: max(2, fitting.sum())][:_MOST_UNITS])


def _fit_vocabulary(units: Units, languages: Sequence[str]) -> Vocabulary:
    counts = units.view(_Tokens())
    totals = counts.matrix.sum(axis=0, dtype=float) * everyday.is_word(counts.keys)
    keys, totals = counts.keys[totals > 0], totals[totals > 0]
    # A word that was seen once is rarer than it looks (absolute discounting).
    ratios = (totals - 0.7) / totals.sum() / (everyday.word_frequencies(keys, languages) + _RARE)
    return Vocabulary(keys, np.log1p(ratios * (1 / _EVERYDAY_PART - 1)).astype(np.float32))


def _everyday_like(units: Units, languages: Sequence[str], seed: int) -> ngrams.Counts:
    """Everyday tokens, in bags as long as these units."""
    lengths = units.view(_Tokens()).matrix.sum(axis=1).astype(int).clip(1)
    count = int(np.clip(len(units) // 2, 100, 1000))
    return everyday.sample_tokens(lengths, count, languages, np.random.default_rng(seed))


def _fit_contrast(units: Units, languages: Sequence[str], seed: int) -> Contrast:
    counts = ngrams.stack([units.view(_Tokens()), _everyday_like(units, languages, seed)])
    targets = (np.arange(counts.matrix.shape[0]) < len(units)).astype(int)
    weighting = Weighting(norm="row", C=0.3, balanced=True)
    return Contrast(fit_ngram_svm([(counts, targets)], weighting, seed))


def _fit_range(units: Units, member: TableMember) -> FeatureRange:
    table = member.features(units)
    deviations = table.std().fillna(0).to_numpy().clip(1e-6)
    return FeatureRange(replace(member, predictors=()), table.mean().to_numpy(), deviations)
