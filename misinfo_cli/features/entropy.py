"""A post's entropy: -Σ P log P over its words, where P is a stem's share of the training words.

A stem that training never saw adds nothing, which is the limit as P goes to 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.text.ngrams import Counts


@dataclass(frozen=True)
class Entropy:
    """Each stem's term of the sum."""

    keys: np.ndarray
    terms: np.ndarray

    def transform(self, stems: Counts) -> pd.DataFrame:
        """Each unit's entropy."""
        return pd.DataFrame({"entropy": stems.matrix @ stems.align(self.keys, self.terms)})


def learn_entropy(parts: Iterable[Counts]) -> Entropy:
    """Learn the stems' probabilities, from counts that may come in parts."""
    keys = np.zeros(0, np.uint64)
    totals: np.ndarray = np.zeros(0)
    for stems in parts:
        keys, places = np.unique(np.concatenate([keys, stems.keys]), return_inverse=True)
        totals = np.bincount(
            places, np.concatenate([totals, stems.matrix.sum(axis=0, dtype=float)])
        )
    shares = totals[totals > 0] / totals.sum()
    return Entropy(keys[totals > 0], -shares * np.log(shares))
