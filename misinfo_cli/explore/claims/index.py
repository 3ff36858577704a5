"""The claims, made ready to be searched. What takes time to make comes from the cache."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata, resources
from io import BytesIO

import numpy as np
from scipy import sparse

from misinfo_cli.explore.claims.language import claim_languages
from misinfo_cli.explore.claims.names import ClaimNames, index_names
from misinfo_cli.explore.claims.prose import prose
from misinfo_cli.explore.claims.reading import KEYWORDS, Claims
from misinfo_cli.explore.claims.terms import TermVectors
from misinfo_cli.io import cache
from misinfo_cli.io.tables.columns import find_column

TOPICS = resources.files("misinfo_cli.explore").joinpath("data/topics.txt").read_text().splitlines()

#: Part of the cache's key. Raise it when a change to prose, terms, names or languages alters them.
_VERSION = "1"
_KIND = "claim indexes"
_CLAIM_CHARACTERS = 1000


@dataclass(frozen=True)
class WordIndex:
    """All that needs no encoder. The general `TOPICS` follow the claims in the arrays."""

    main_language: str
    languages: np.ndarray
    terms: np.ndarray
    #: Terms × claims.
    postings: sparse.csr_array
    names: ClaimNames

    @property
    def size(self) -> int:
        """The number of claims."""
        return len(self.languages) - len(TOPICS)


def index_claims(claims: Claims) -> tuple[list[str], WordIndex]:
    """The texts to embed, the claims' and then the topics', and their index."""
    table, columns = claims.table, claims.text_columns
    listing = find_column(columns, KEYWORDS)
    keywords = table[listing].tolist() if listing else [""] * len(table)
    fields = table[[name for name in columns if name != listing]].to_numpy().tolist()
    key = cache.key(_VERSION, metadata.version("wordfreq"), json.dumps([TOPICS, keywords, fields]))
    return _load(cache.cached_value(_KIND, key, lambda: _dump(*_build(fields, keywords))))


def _build(fields: list[list[str]], keywords: list[str]) -> tuple[list[str], WordIndex]:
    texts = [prose(" ".join(dict.fromkeys(row)))[:_CLAIM_CHARACTERS] for row in fields]
    main, languages = claim_languages(texts)
    names = index_names(fields, keywords, languages)
    texts, languages = texts + TOPICS, languages + ["en"] * len(TOPICS)
    vectors = TermVectors.of(texts, languages)
    index = WordIndex(main, np.array(languages), vectors.terms, vectors.matrix.T.tocsr(), names)
    return texts, index


def _dump(texts: Sequence[str], index: WordIndex) -> bytes:
    names = {name: list(claims.items()) for name, claims in index.names.items()}
    plain = np.frombuffer(json.dumps([texts, index.main_language, names]).encode(), np.uint8)
    postings, stream = index.postings, BytesIO()
    arrays = plain, index.languages, index.terms, postings.data, postings.indices, postings.indptr
    np.savez(stream, *arrays)
    return stream.getvalue()


def _load(stored: bytes) -> tuple[list[str], WordIndex]:
    plain, languages, terms, *layout = np.load(BytesIO(stored)).values()
    texts, main, names = json.loads(plain.tobytes())
    postings = sparse.csr_array(tuple(layout), shape=(len(terms), len(languages)))
    names = {name: dict(claims) for name, claims in names.items()}
    return texts, WordIndex(main, languages, terms, postings, names)
