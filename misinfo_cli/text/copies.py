"""Find copies and near-copies among texts, in linear time."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from misinfo_cli.text import ngrams
from misinfo_cli.text.entities import strip_entities

HASHES = 96

_TEXTS_AT_ONCE = 50_000
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")


def copy_groups(texts: Sequence[str], similarity: float = 0.6) -> np.ndarray:
    """A number for each text, the same for near-copies and for near-copies of those.

    Near-copies share at least `similarity` of their words and word pairs (Jaccard, estimated by
    MinHash). Links, mentions, case and punctuation are ignored.
    """
    return similar_groups(signatures(texts, np.arange(len(texts))), similarity)


def signatures(texts: Sequence[str], owners: np.ndarray) -> np.ndarray:
    """A MinHash signature for each owner of texts. Owners are numbered from 0, in order."""
    minima = np.full((owners.max(initial=-1) + 1, HASHES), np.iinfo(np.uint32).max, np.uint32)
    factors = 2 * np.random.default_rng(0).integers(1 << 63, size=HASHES, dtype=np.uint64) + 1
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        words = [
            _WORD.findall(strip_entities(text.removeprefix("RT ")).lower()) or [text]
            for text in texts[part]
        ]
        present, rows = np.unique(owners[part], return_inverse=True)
        counts = ngrams.count({ngrams.WORDS: words}, {ngrams.WORDS: (1, 2)}, rows, len(present))
        for column, factor in enumerate(factors):
            hashes = (counts.keys * factor >> np.uint64(32)).astype(np.uint32)
            least = np.minimum.reduceat(hashes[counts.matrix.indices], counts.matrix.indptr[:-1])
            minima[present, column] = np.minimum(minima[present, column], least)
    return minima.astype(np.uint16)


def similar_groups(signatures: np.ndarray, similarity: float) -> np.ndarray:
    """`copy_groups`, from signatures."""
    links = [np.zeros((2, 0), int)]
    # Texts that agree on a pair of hashes sort next to each other; only those are compared.
    for band in signatures.view(np.uint32).T:
        order = np.argsort(band, kind="stable")
        pairs = np.stack([order[:-1], order[1:]])[:, band[order[:-1]] == band[order[1:]]]
        agreement = (signatures[pairs[0]] == signatures[pairs[1]]).mean(axis=1)
        links.append(pairs[:, agreement >= similarity])
    return linked(np.hstack(links), len(signatures)) if len(signatures) else np.zeros(0, int)


def linked(pairs: np.ndarray, size: int) -> np.ndarray:
    """A number for each of `size` items, the same for all that a chain of `pairs` joins."""
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(size, size))
    return connected_components(graph, directed=False)[1]
