"""A linear SVM on character and word n-grams."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Sizes
from misinfo_cli.engine.data.folds import Split
from misinfo_cli.engine.data.units import Units, View
from misinfo_cli.engine.families import NOT_STORED
from misinfo_cli.engine.members.base import Member, contribution_table
from misinfo_cli.engine.options import FitOptions
from misinfo_cli.learn.metrics import merit
from misinfo_cli.learn.ngram_svm import NgramSvm, Weighting, fit_ngram_svm
from misinfo_cli.text import ngrams
from misinfo_cli.text.entities import mask_entities
from misinfo_cli.text.highlights import word_totals
from misinfo_cli.text.ngrams import CHARS, EMOJI, MAX_SIZE, WORDS

#: `paper` drops digits, punctuation and all but ASCII, and counts each emoji apart.
Cleanup = Literal["none", "masked", "paper"]

#: The n-grams of more text than this would not fit in a few gigabytes, so it is cut into shards.
SHARD_CHARACTERS = 16_000_000

#: The n-gram paper's table of sizes is missing, so they are chosen among these.
_PAPER_SIZES = (((1, 6), (1, 2)), ((1, 3), (1, 1)), ((2, 4), (1, 2)), ((4, 6), (1, 2)))
_NOT_A_LETTER = re.compile(r"[^A-Za-z\s]+")


@dataclass(frozen=True)
class NgramView:
    """Each unit's n-gram counts. Words are always in lower case, and characters if asked."""

    chars: Sizes
    words: Sizes
    cleanup: Cleanup
    lowercase: bool

    @property
    def sizes(self) -> ngrams.Sizes:
        kinds = {CHARS: self.chars, WORDS: self.words}
        if self.cleanup == "paper":
            kinds[EMOJI] = (1, 1)
        return {kind: range(least, most + 1) for kind, (least, most) in kinds.items()}

    def transform(self, units: Units) -> ngrams.Counts:
        return ngrams.count(self.symbols(units.texts)[1], self.sizes, units.owners, len(units))

    def symbols(self, texts: list[str]) -> tuple[list[str], ngrams.Symbols]:
        """The texts as they are counted, and their symbols of each kind."""
        if self.cleanup != "none":
            texts = list(map(mask_entities, texts))
        if self.cleanup == "paper":
            from emoji import emoji_list

            words = [_NOT_A_LETTER.sub("", text).split() for text in texts]
            emoji = [[] if t.isascii() else [hit["emoji"] for hit in emoji_list(t)] for t in texts]
            letters = list(map(" ".join, words))
            return letters, {CHARS: letters, WORDS: words, EMOJI: emoji}
        spaced = [f" {' '.join(text.split())} " for text in texts]
        # İ is the one letter whose lower case is longer, which would shift the places after it.
        chars = [text.replace("İ", "i").lower() for text in spaced] if self.lowercase else spaced
        return spaced, {CHARS: chars, WORDS: ngrams.code_tokens(spaced)}


@dataclass(frozen=True, kw_only=True)
class NgramMember(Member):
    """What is None is settled by the kind of unit."""

    char_ngrams: Sizes | None = None
    word_ngrams: Sizes | None = None
    cleanup: Cleanup | None = None
    lowercase: bool = False
    weighting: Weighting | None = field(default=None, metadata=NOT_STORED)
    posts_only: bool = field(default=False, metadata=NOT_STORED)

    @property
    def view(self) -> NgramView:
        assert self.char_ngrams and self.word_ngrams and self.cleanup
        return NgramView(self.char_ngrams, self.word_ngrams, self.cleanup, self.lowercase)

    def configured(self, options: FitOptions) -> Self:
        chars = options.get("char_ngrams", self.char_ngrams)
        words = options.get("word_ngrams", self.word_ngrams)
        return replace(
            self,
            char_ngrams=chars and (chars[0], chars[1]),
            word_ngrams=words and (words[0], words[1]),
        )

    def adapt(self, units: Units) -> Self | None:
        for sizes in filter(None, (self.char_ngrams, self.word_ngrams)):
            if not 1 <= sizes[0] <= sizes[1] <= MAX_SIZE:
                raise InputError(f"N-gram sizes {sizes[0]}-{sizes[1]} are not within 1-{MAX_SIZE}.")
        if self.cleanup == "paper":
            return replace(self, weighting=Weighting("raw", idf=False, norm="none", C=4))
        if units.kind == "post":
            chars, cleanup, weighting = (1, 5), "none", Weighting(contrast=0.5)
        elif self.posts_only:
            return None
        else:
            # Under PAN's masks, a model that was trained on PAN's feeds suits raw ones. A few
            # hundred authors are too few to tell how unevenly the classes use an n-gram.
            chars, cleanup, weighting = (2, 5), "masked", Weighting(C=4)
        return replace(
            self,
            char_ngrams=self.char_ngrams or chars,
            word_ngrams=self.word_ngrams or (1, 2),
            cleanup=cleanup,  # type: ignore[arg-type]
            lowercase=units.kind == "author",
            weighting=self.weighting or weighting,
        )

    def views(self, units: Units) -> Sequence[View]:
        if units.characters.sum() > SHARD_CHARACTERS:
            return ()
        return [candidate.view for candidate in self._candidates()]

    def tune(self, units: Units, targets: np.ndarray, splits: Sequence[Split], seed: int) -> Self:
        def mean_merit(member: Self) -> float:
            total = 0.0
            for train, test in splits:
                fitted = member.fit(units.take(train), targets[train], seed)
                total += merit(fitted.decision_function(units.take(test)), targets[test])
            return total

        candidates = self._candidates()
        return max(candidates, key=mean_merit) if len(candidates) > 1 else candidates[0]

    def features(self, units: Units) -> ngrams.Counts:
        return units.view(self.view)

    def fit_one(self, units: Units, targets: np.ndarray, seed: int) -> NgramSvm:
        def shards() -> Iterator[tuple[ngrams.Counts, np.ndarray]]:
            count = 1 + units.characters.sum() // SHARD_CHARACTERS
            # Dealing the units out by class gives every shard both.
            order = np.argsort(targets, kind="stable")
            count = min(count, np.bincount(targets).min())
            for rows in (np.sort(order[shard::count]) for shard in range(count)):
                yield self.features(units.take(rows)), targets[rows]

        assert self.weighting
        return fit_ngram_svm(shards(), self.weighting, seed)

    def contributions(self, units: Units, target: int) -> pd.DataFrame:
        """Give each n-gram's part of the score to the whole words that it lies in."""
        counts, (texts, symbols) = self.features(units), self.view.symbols(units.texts)
        parts = self.predictor(target).contributions(counts)
        by_symbol = ngrams.spread(parts, counts, symbols, self.view.sizes, units.owners)
        words = word_totals(texts, symbols, by_symbol)
        words = words.assign(unit=units.owners[words["post"]], size=words["total"].abs())
        by_word = words.sort_values("size", ascending=False, kind="stable").groupby(
            ["unit", "word"]
        )
        found = by_word.agg(total=("total", "sum"), post=("post", "first")).reset_index()
        return contribution_table(
            unit=found["unit"],
            feature=found["word"],
            group="words",
            contribution=found["total"],
            post=found["post"],
        )

    def seconds(self, units: Units, fits: int) -> float:
        return units.characters.sum() * (2e-7 + 1.5e-7 * fits * len(self._candidates()) ** 2)

    def describe(self) -> str:
        view, weighting = self._candidates()[0].view, self.weighting or Weighting()
        values = {"log": "TF-IDF", "binary": "the presence", "raw": "counts"}[weighting.tf]
        return (
            f"a linear SVM on {values} of character {view.chars[0]}–{view.chars[1]}-grams and word "
            f"{view.words[0]}–{view.words[1]}-grams"
            + (", weighted by their log-count ratios" if weighting.contrast else "")
        )

    def _candidates(self) -> list[Self]:
        pairs = ((self.char_ngrams or c, self.word_ngrams or w) for c, w in _PAPER_SIZES)
        return [replace(self, char_ngrams=c, word_ngrams=w) for c, w in dict.fromkeys(pairs)]
