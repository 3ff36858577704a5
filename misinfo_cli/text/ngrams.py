"""Count character and word n-grams without ever building them as strings.

An n-gram is known by a key: its kind, its size and a 36-bit hash. Model files store keys, so the
hash and the tokens must never change.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

CHARS, WORDS, EMOJI = KINDS = range(3)
MAX_SIZE = 7

_HASH_BITS, _SIZE_BITS, _UNIT_BITS = 36, 3, 23
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
#: A Chinese character, a mask or a word, or any other mark.
_TOKEN = re.compile(r"[一-鿿]|#[A-Z]+#|[^\W一-鿿]+(?:['’][a-z]+)?|\S")

#: For each kind, a post's text (characters) or its tokens.
Symbols = Mapping[int, Sequence[Sequence[str]]]
#: For each kind, the sizes to count.
Sizes = Mapping[int, Iterable[int]]


@dataclass(frozen=True)
class Counts:
    """How often each unit (a row) has each n-gram (a column). `keys` is sorted."""

    keys: np.ndarray
    matrix: sparse.csr_array

    def __getitem__(self, rows: np.ndarray) -> "Counts":
        return Counts(self.keys, self.matrix[rows])

    def align(self, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        """`values`, which go with the sorted `keys`, for each column; 0 for the others."""
        aligned = np.zeros(len(self.keys), values.dtype)
        if len(self.keys):
            places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            shared = self.keys[places] == keys
            aligned[places[shared]] = values[shared]
        return aligned


def tokens(text: str) -> list[str]:
    """Words and marks, in lower case."""
    return [token.lower() for token in _TOKEN.findall(text)]


def kind_of(keys: np.ndarray) -> np.ndarray:
    """`CHARS`, `WORDS` or `EMOJI`."""
    return (keys >> np.uint64(_HASH_BITS + _SIZE_BITS)).astype(np.int8)


def size_of(keys: np.ndarray) -> np.ndarray:
    """The n of each n-gram."""
    return (keys >> np.uint64(_HASH_BITS) & np.uint64(MAX_SIZE)).astype(np.int8)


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


def spell(wanted: np.ndarray, symbols: Symbols) -> dict[int, tuple[str, int]]:
    """For each wanted key that occurs: its n-gram, and the first post that has it."""
    owners, units = np.zeros(len(wanted), int), np.zeros(len(symbols[CHARS]), int)
    found = spell_by_unit(wanted, owners, symbols, units)
    return {key: spelled for (key, _), spelled in found.items()}


def spell_by_unit(
    wanted: np.ndarray, owners: np.ndarray, symbols: Symbols, units: np.ndarray
) -> dict[tuple[int, int], tuple[str, int]]:
    """`spell` for pairs of a key and the unit to find it in; `units` gives each post's."""
    kinds, sought = kind_of(wanted), _pairs(wanted, owners)
    sizes = {kind: np.unique(size_of(wanted[kinds == kind])) for kind in np.unique(kinds).tolist()}
    found = {}
    for kind, size, keys, posts, offsets in _grams(symbols, sizes):
        pairs = _pairs(keys, units[posts])
        hits = np.flatnonzero(pd.Index(pairs).isin(sought))
        for hit in hits[np.unique(pairs[hits], return_index=True)[1]]:
            post = int(posts[hit])
            gram = symbols[kind][post][offsets[hit] : offsets[hit] + size]
            text = ("" if kind == CHARS else " ").join(gram)
            found[int(keys[hit]), int(units[post])] = text, post
    return found


def _pairs(keys: np.ndarray, units: np.ndarray) -> np.ndarray:
    return keys << np.uint64(_UNIT_BITS) | units.astype(np.uint64, copy=False)


def _grams(
    symbols: Symbols, sizes: Sizes
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]]:
    """For each kind and size, in the keys' order: every n-gram's key, post and place in it."""
    for kind in sorted(sizes):
        wanted = set(map(int, sizes[kind]))
        lengths = np.fromiter(map(len, symbols[kind]), np.int64, len(symbols[kind]))
        posts = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        offsets = (np.arange(len(posts)) - (lengths.cumsum() - lengths)[posts]).astype(np.int32)
        room = lengths.astype(np.int32)[posts] - offsets
        codes = _codes(symbols[kind], kind)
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


def _codes(posts: Sequence[Sequence[str]], kind: int) -> np.ndarray:
    if kind == CHARS:
        text = "".join(posts).encode("utf-32-le", "surrogatepass")  # type: ignore[arg-type]
        return np.frombuffer(text, np.uint32).astype(np.uint64) + np.uint64(1)
    places, words = pd.factorize(np.fromiter(chain.from_iterable(posts), object))
    encoded = (word.encode(errors="surrogatepass") for word in words)
    hashes = [zlib.crc32(word) << 32 | zlib.adler32(word) for word in encoded]
    return np.array(hashes, np.uint64)[places]


def _run_starts(values: np.ndarray) -> np.ndarray:
    new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=new[1:])
    return np.flatnonzero(new)
