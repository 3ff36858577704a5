"""Rebuild the personality reference: python build.py POSTS OUTPUT.safetensors

POSTS is any input with authors, whose labels are not used. The bundled reference comes from the
training authors of PAN 2020.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from misinfo_cli.features.personality import (
    DOMAINS,
    OTHER,
    TRAITS,
    Reference,
    embed_openings,
    project,
)
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.networks.encoders import hub

MODEL = hub.MULTILINGUAL_MODEL
LANGUAGES = ["en", "es"]


def directions(revision: str | None) -> np.ndarray:
    """High pole minus low pole. A domain is half its own statements and half its facets'."""
    statements = pd.read_csv(Path(__file__).with_name("statements.csv")).melt(["trait", "pole"])
    vectors = pd.DataFrame(embed_openings(statements["value"].tolist(), MODEL, revision, 1))
    poles = vectors.groupby([statements["pole"], statements["trait"]]).mean()
    own = normalize((poles.loc["high"] - poles.loc["low"]).loc[list(TRAITS)].to_numpy(float))
    for domain in DOMAINS:
        facets = own[[trait.parent == domain for trait in TRAITS.values()]]
        own[list(TRAITS).index(domain)] += normalize(facets.sum(axis=0, keepdims=True))[0]
    return normalize(own)


def build(source: Path) -> Reference:
    revision = hub.revision(MODEL)
    traits = directions(revision)
    posts = pd.concat(read_posts(source), ignore_index=True)
    posts = posts[posts["lang"].isin(LANGUAGES)].reset_index(drop=True)
    vectors = embed_openings(posts["text"].tolist(), MODEL, revision, 0)
    authors = pd.DataFrame(project(vectors, traits)).groupby([posts["lang"], posts["user"]]).mean()
    groups = [*(authors.loc[language] for language in LANGUAGES), authors]
    centres = np.array([group.mean() for group in groups])
    spreads = np.array([group.std() for group in groups])
    return Reference(MODEL, revision, [*LANGUAGES, OTHER], traits, centres, spreads)


if __name__ == "__main__":
    source, output = map(Path, sys.argv[1:])
    output.write_bytes(build(source).to_bytes())
