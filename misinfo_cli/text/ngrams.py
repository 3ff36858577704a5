"""Count character and word n-grams without ever building them as strings.

An n-gram is known by a key: its kind, its size and a 36-bit hash. Model files store keys, so the
hash and the tokens must never change.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

CHARS, WORDS, EMOJI = KINDS = range(3)
MAX_SIZE = 7

_HASH_BITS, _SIZE_BITS, _UNIT_BITS = 36, 3, 23
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
#: A Chinese character, a mask or a word, or any other mark.
_TOKEN = re.compile(r"[一-鿿]|#[A-Z]+#|[^\W一-鿿]+(?:['’][a-z]+)?|\S")


@dataclass(frozen=True)
class Coded:
    """Posts' symbols as numbers, one post after another, and how many each post has."""

    codes: np.ndarray
    lengths: np.ndarray


#: For each kind, each post's text (characters) or its tokens.
Symbols = Mapping[int, Sequence[Sequence[str]] | Coded]
#: For each kind, the sizes to count.
Sizes = Mapping[int, Iterable[int]]


@dataclass(frozen=True)
class Counts:
    """How often each unit (a row) has each n-gram (a column). `keys` is sorted."""

    keys: np.ndarray
    matrix: sparse.csr_array

    def __getitem__(self, rows: np.ndarray) -> Counts:
        return Counts(self.keys, self.matrix[rows])

    def align(self, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values`, which go with the sorted `keys`, for each column; 0 for the others."""
        return align(keys, values, self.keys)


def align(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The value of each `wanted` key, or 0. Both sets of keys are sorted."""
    aligned = np.zeros(len(wanted), values.dtype)
    if len(wanted):
        places = np.searchsorted(wanted, keys).clip(max=len(wanted) - 1)
        shared = wanted[places] == keys
        aligned[places[shared]] = values[shared]
    return aligned


def stack(parts: Sequence[Counts]) -> Counts:
    """Several sets of units as one."""
    keys, blocks = np.unique(np.concatenate([part.keys for part in parts])), []
    for part in parts:
        columns = np.searchsorted(keys, part.keys)[part.matrix.indices].astype(np.int32)
        layout = part.matrix.data, columns, part.matrix.indptr.astype(np.int32)
        blocks.append(sparse.csr_array(layout, shape=(part.matrix.shape[0], len(keys))))
    return Counts(keys, sparse.vstack(blocks, format="csr"))


def tokens(text: str) -> list[str]:
    """Words and marks, in lower case."""
    return list(map(str.lower, _TOKEN.findall(text)))


def code_tokens(texts: Sequence[str], split: Callable[[str], Sequence[str]] = tokens) -> Coded:
    """`split` of each text. It must find no token across a space, for it sees each run once."""
    runs = pc.utf8_split_whitespace(pa.array(texts, pa.large_string()))
    encoded = runs.flatten().dictionary_encode()
    own, places = _code(list(map(split, encoded.dictionary.to_pylist())), WORDS), encoded.indices
    sizes, starts = own.lengths[places], (own.lengths.cumsum() - own.lengths)[places]
    ends = np.append(0, sizes.cumsum())
    codes = own.codes[np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])]
    return Coded(codes, np.diff(ends[runs.offsets]))


def token_starts(text: str) -> list[int]:
    """Where each of the `tokens` begins."""
    return [token.start() for token in _TOKEN.finditer(text)]


def kind_of(keys: np.ndarray) -> np.ndarray:
    """`CHARS`, `WORDS` or `EMOJI`."""
    return (keys >> np.uint64(_HASH_BITS + _SIZE_BITS)).astype(np.int8)


def count(symbols: Symbols, sizes: Sizes, units: np.ndarray, n_units: int) -> Counts:
    """Count by unit; `units` gives each post's. No n-gram spans two posts."""
    if n_units > 1 << _UNIT_BITS:
        raise ValueError(f"{n_units} units are too many to count at once")
    all_keys, blocks = [], []
    for _, _, keys, posts, _ in _grams(symbols, sizes):
        # One sort of (key, unit) pairs both finds the vocabulary and lays out the columns.
        pairs = _pairs(keys, units.astype(np.uint64)[posts])
        pairs.sort()
        starts = _run_starts(pairs)
        counts = np.diff(starts, append=len(pairs)).astype(np.float32)
        pairs = pairs[starts]
        keys = pairs >> np.uint64(_UNIT_BITS)
        columns = _run_starts(keys)
        rows = (pairs & np.uint64((1 << _UNIT_BITS) - 1)).astype(np.int32)
        layout = counts, rows, np.append(columns, len(pairs)).astype(np.int32)
        all_keys.append(keys[columns])
        blocks.append(sparse.csc_array(layout, shape=(n_units, len(columns))))
    return Counts(np.concatenate(all_keys), sparse.hstack(blocks, format="csc").tocsr())


def spread(
    values: sparse.csr_array, counts: Counts, symbols: Symbols, sizes: Sizes, units: np.ndarray
) -> dict[int, np.ndarray]:
    """Share each unit's value for an n-gram evenly among its occurrences and their symbols.

    `values` has the layout of `counts`. Each kind gets a number for every symbol of every post.
    """
    rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
    known = pd.Index(_pairs(counts.keys[values.indices], rows))
    each = values.data / counts.matrix.data
    coded = {kind: _code(symbols[kind], kind) for kind in sizes}
    lengths = {kind: coded[kind].lengths for kind in sizes}
    totals = {kind: np.zeros(lengths[kind].sum()) for kind in sizes}
    for kind, size, keys, posts, offsets in _grams(coded, sizes):
        parts = each[known.get_indexer(_pairs(keys, units[posts]))] / size
        starts = (lengths[kind].cumsum() - lengths[kind])[posts] + offsets
        for step in range(size):
            totals[kind][starts + step] += parts
    return totals


def _pairs(keys: np.ndarray, units: np.ndarray) -> np.ndarray:
    return keys << np.uint64(_UNIT_BITS) | units.astype(np.uint64, copy=False)


def _grams(
    symbols: Symbols, sizes: Sizes
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]]:
    """For each kind and size, in the keys' order: every n-gram's key, post and place in it."""
    for kind in sorted(sizes):
        wanted = set(map(int, sizes[kind]))
        coded = _code(symbols[kind], kind)
        codes, lengths = coded.codes, coded.lengths
        posts = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        offsets = (np.arange(len(posts)) - (lengths.cumsum() - lengths)[posts]).astype(np.int32)
        room = lengths.astype(np.int32)[posts] - offsets
        hashes = np.zeros(len(codes), np.uint64)
        for size in range(1, max(wanted) + 1):
            rolling = hashes[: max(0, len(codes) - size + 1)]
            rolling ^= rolling >> np.uint64(32)
            rolling += codes[size - 1 :]
            rolling *= _MULTIPLIER
            if size in wanted:
                whole = room >= size
                keys = hashes[whole] >> np.uint64(64 - _HASH_BITS)
                keys |= np.uint64((kind << _SIZE_BITS | size) << _HASH_BITS)
                yield kind, size, keys, posts[whole], offsets[whole]


def _code(posts: Sequence[Sequence[str]] | Coded, kind: int) -> Coded:
    if isinstance(posts, Coded):
        return posts
    lengths = np.fromiter(map(len, posts), np.int64, len(posts))
    if kind == CHARS:
        text = "".join(posts).encode("utf-32-le", "surrogatepass")  # type: ignore[arg-type]
        return Coded(np.frombuffer(text, np.uint32).astype(np.uint64) + np.uint64(1), lengths)
    places, words = pd.factorize(np.fromiter(chain.from_iterable(posts), object))
    encoded = (word.encode(errors="surrogatepass") for word in words)
    hashes = [zlib.crc32(word) << 32 | zlib.adler32(word) for word in encoded]
    return Coded(np.array(hashes, np.uint64)[places], lengths)


def _run_starts(values: np.ndarray) -> np.ndarray:
    new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=new[1:])
    return np.flatnonzero(new)
