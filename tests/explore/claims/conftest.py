import zlib

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.explore.claims import search
from misinfo_cli.explore.claims.terms import words


@pytest.fixture
def encoded(monkeypatch):
    """Put a bag of words in place of every encoder. Gives the texts that each was asked for."""
    asked = {}

    def embed(texts, *, model, jobs):
        asked.setdefault(model, []).extend(texts)
        vectors = np.zeros((len(texts), 256), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in words(text):
                vector[zlib.crc32(word.encode()) % 256] += len(word)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    monkeypatch.setattr(search, "embed", embed)
    return asked


@pytest.fixture
def claims():
    rows = [
        ("masts", "Mobile phone masts make the starlings fall from the sky.", "false"),
        ("garlic", "Raw garlic soaked in vinegar cures the measles overnight.", "false"),
        ("ballots", "Thousands of ballots were found dumped in the harbour.", "unproven"),
    ]
    return pd.DataFrame(rows, columns=["id", "claim", "verdict"])


@pytest.fixture
def posts():
    rows = [
        ("1", "ann", "2021-03-01", "Phone masts make starlings fall from the sky, look! #Masts"),
        ("2", "bob", "2021-03-02", "No, raw garlic soaked in vinegar never cures measles"),
        ("3", "ann", "2021-03-06", "Lovely walk with the dog this morning"),
        ("4", "cy", "2021-03-07", "https://t.co/abc"),
        ("5", "ann", "2021-03-21", "So mobile phone masts make the starlings fall from the sky?"),
    ]
    return pd.DataFrame(rows, columns=["id", "user", "time", "text"]).assign(lang="en")
