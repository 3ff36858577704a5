"""The labelled posts that are most like a unit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.engine.units import Units
from misinfo_cli.io.posts import Inputs, Reading, read_posts
from misinfo_cli.text import ngrams
from misinfo_cli.text.cleanup import strip_entities

_NEAREST = 2
_UNITS_AT_ONCE = 200


def without_labels(reading: Reading | None) -> Reading:
    """For the posts to be explained: the options about labels are meant for the examples."""
    return replace(reading or Reading(), labels=None, label_column=None, label_map={})


class LabelledExamples:
    """Nearness is the cosine of TF-IDF on words and word pairs."""

    def __init__(self, inputs: Inputs, reading: Reading | None = None) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        parts = (
            b.loc[b["label"] != "", ["id", "label", "text"]] for b in read_posts(inputs, reading)
        )
        self.posts = pd.concat(parts, ignore_index=True)
        if self.posts.empty:
            raise InputError("`examples=` holds no labelled posts.")
        self.vectorizer = TfidfVectorizer(
            preprocessor=strip_entities,
            tokenizer=ngrams.tokens,
            token_pattern=None,
            ngram_range=(1, 2),
            sublinear_tf=True,
        )
        self.vectors = self.vectorizer.fit_transform(self.posts["text"]).T.tocsr()

    def nearest(self, units: Units) -> pd.DataFrame:
        """`unit`, then the `id`, `label`, `text` and `similarity` of its nearest examples."""
        texts = units.posts["text"].groupby(units.owners).agg("\n".join)
        tables = []
        for start in range(0, len(texts), _UNITS_AT_ONCE):
            vectors = self.vectorizer.transform(texts[start : start + _UNITS_AT_ONCE])
            for unit, row in enumerate(vectors @ self.vectors, start):
                best = np.argsort(-row.data, kind="stable")[:_NEAREST]
                tables += [(unit, row.indices[at], row.data[at]) for at in best]
        found = pd.DataFrame(tables, columns=["unit", "example", "similarity"])
        return found.astype({"unit": int, "example": int}).join(self.posts, on="example")
