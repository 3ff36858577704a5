"""The 52 traits that Watson Personality Insights reported, from sentence embeddings.

A trait is the direction from statements of its low pole to statements of its high pole, and a
post's score is how far it lies along it. These are text features, not a psychological assessment.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.encoders.embeddings import embed

log = logging.getLogger(__name__)

BUNDLED = Path(__file__).parent / "data" / "personality.safetensors"
FORMAT = 1
#: The norms' name for every language that has none of its own.
OTHER = "other"

_FACETS = {
    "openness": "adventurousness artistic_interests emotionality imagination intellect liberalism",
    "conscientiousness": (
        "achievement_striving cautiousness dutifulness orderliness self_discipline self_efficacy"
    ),
    "extraversion": (
        "activity_level assertiveness cheerfulness excitement_seeking friendliness gregariousness"
    ),
    "agreeableness": "altruism cooperation modesty morality sympathy trust",
    "neuroticism": "anger anxiety depression immoderation self_consciousness vulnerability",
}
_NEEDS = (
    "challenge closeness curiosity excitement harmony ideal liberty love practicality "
    "self_expression stability structure"
)
_VALUES = "conservation openness_to_change hedonism self_enhancement self_transcendence"


@dataclass(frozen=True)
class Trait:
    """`kind` is `big5`, `facet`, `needs` or `values`. A facet's `parent` is its domain's column."""

    kind: str
    parent: str | None = None


def _traits() -> dict[str, Trait]:
    traits = {}
    for domain, facets in _FACETS.items():
        traits[f"big5_{domain}"] = Trait("big5")
        traits |= {f"facet_{facet}": Trait("facet", f"big5_{domain}") for facet in facets.split()}
    traits |= {f"need_{need}": Trait("needs") for need in _NEEDS.split()}
    return traits | {f"value_{value}": Trait("values") for value in _VALUES.split()}


#: By column name, which is Watson's `trait_id`, in Watson's order.
TRAITS = _traits()
DOMAINS = [name for name, trait in TRAITS.items() if trait.kind == "big5"]


@dataclass(frozen=True)
class Reference:
    """An encoder, a direction for each trait, and norms with a row for each of `languages`.

    `centres` is the mean of the reference authors, and `spreads` their standard deviation.
    """

    model: str
    revision: str | None
    languages: Sequence[str]
    directions: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    #: False in the copies inside model files of format 1, which int8 would move by about 0.01.
    int8: bool = True

    def rows(self, langs: Sequence[str]) -> list[int]:
        """Each language's row in the norms."""
        known = {language: row for row, language in enumerate(self.languages)}
        return [known.get(language, known[OTHER]) for language in langs]

    def to_bytes(self) -> bytes:
        """The contents of a reference file."""
        about = {"format": FORMAT, "model": self.model, "revision": self.revision}
        about |= {"languages": list(self.languages), "traits": list(TRAITS), "int8": self.int8}
        arrays = {"directions": self.directions, "centres": self.centres, "spreads": self.spreads}
        arrays = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        return save(arrays, {"about": json.dumps(about)})


def open_reference(path: Path | None = None) -> Reference:
    """The reference in `path`, or the bundled one. This runs no code."""
    path = path or BUNDLED
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["about"])
            directions, centres, spreads = (
                file.get_tensor(name).astype(float) for name in ("directions", "centres", "spreads")
            )
        languages = about["languages"]
        if about["format"] != FORMAT or about["traits"] != list(TRAITS):
            raise ValueError("it is from another version")
        if not (
            isinstance(about["model"], str)
            and isinstance(about["revision"], str | None)
            and OTHER in languages
            and directions.shape[:-1] == (len(TRAITS),)
            and centres.shape == spreads.shape == (len(languages), len(TRAITS))
            and np.isfinite(directions.sum() + centres.sum())
            and (spreads > 0).all()
        ):
            raise ValueError("its parts do not fit")
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a usable personality reference ({error}).") from error
    return Reference(
        about["model"],
        about["revision"],
        languages,
        directions,
        centres,
        spreads,
        about.get("int8") is True,
    )


def score_posts(
    texts: Sequence[str], langs: Sequence[str], *, reference: Path | None = None, jobs: int = 1
) -> pd.DataFrame:
    """One row a post, NaN for one with nothing but links, mentions and masks.

    Zero is the usual score in the post's language, so a feed that mixes languages can be averaged.
    """
    norms = open_reference(reference)
    vectors = embed_openings(texts, norms.model, norms.revision, jobs, norms.int8)
    if vectors.shape[1] != norms.directions.shape[1]:
        raise InputError(f"{reference or BUNDLED} was not made with {norms.model} as it is now.")
    scores = project(vectors, norms.directions) - norms.centres[norms.rows(langs)]
    return pd.DataFrame(scores, columns=list(TRAITS))


def embed_openings(
    texts: Sequence[str], model: str, revision: str | None, jobs: int, int8: bool = True
) -> np.ndarray:
    """Embeddings as a reference's directions and norms are made: of each text's first tokens."""
    return embed(
        texts,
        model=model,
        revision=revision,
        jobs=jobs,
        pooling="mean",
        prefix="",
        truncate=True,
        int8=int8,
    )


def project(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far each embedding lies along each direction; NaN for a row of zeros."""
    # A matrix product's rounding would depend on the number of rows and threads.
    scores = np.einsum("pw,tw->pt", vectors, directions)
    scores[~vectors.any(axis=1)] = np.nan
    return scores


def percentiles(
    author_means: pd.DataFrame, langs: Sequence[str], *, reference: Path | None = None
) -> pd.DataFrame:
    """Where each author's mean scores stand among the reference authors', from 0 to 1.

    A normal curve stands in for those authors, so that people beyond their range still differ.
    """
    from scipy.special import ndtr

    norms = open_reference(reference)
    if others := sum(language not in norms.languages for language in langs):
        log.info(
            f"{others:,} of {len(langs):,} authors write in a language without personality norms; "
            "the pooled norms stand in."
        )
    return ndtr(author_means[list(TRAITS)].astype(float) / norms.spreads[norms.rows(langs)])
