"""Find the rows and cells of well-formed CSV without reading them, 64 bytes an operation.

A CSV parser forgives a stray quote, which can swallow rows, and does not say on which line a row
starts. The grid proves that a block is sound, numbers its rows, and gives out one column or a few
rows at a fraction of the cost of parsing all. The method is Langdale and Lemire's, from simdjson.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_QUOTE, _LF, _CR = b'"\n\r'

#: Pieces of this size stay in the processor's cache.
_CACHED = 1 << 19


@dataclass(frozen=True)
class Grid:
    """A block of rows. A mark is a separator or a line feed that ends a cell."""

    block: bytes
    quoted: bool
    width: int
    #: Where each row starts, then the block's length.
    starts: np.ndarray
    #: The lines that come before each row, then the block's count of lines.
    lines: np.ndarray
    #: One bit a byte, and for each 64 of them the number of marks up to their end.
    marks: np.ndarray
    totals: np.ndarray

    def rows(self) -> pa.Array:
        """Each row's bytes, with its line end."""
        return self._pieces(self.starts)

    def column(self, number: int) -> pa.Array:
        """One column's cells."""
        data = np.frombuffer(self.block, np.uint8)
        ranks = np.arange(len(self.starts) - 1) * self.width + number
        starts = self._mark(ranks - 1) + 1 if number else self.starts[:-1]
        ends = self._mark(ranks)
        ends -= (ends > starts) & (data[ends - 1] == _CR)
        quotes = self.quoted & (data[starts] == _QUOTE)
        bounds = np.column_stack([starts + quotes, ends - quotes]).ravel()
        cells = self._pieces(bounds).take(np.arange(0, len(bounds), 2)).cast(pa.large_string())
        doubled = self.quoted and b'"' in cells.buffers()[2].to_pybytes()
        return pc.replace_substring(cells, '""', '"') if doubled else cells

    def _mark(self, ranks: np.ndarray) -> np.ndarray:
        """The places of the marks that have `ranks` others before them."""
        words = np.searchsorted(self.totals, ranks, "right")
        bits, from_end = self.marks[words], (self.totals[words] - ranks).astype(np.uint8)
        places = np.zeros(len(ranks), np.uint8)
        for step in np.array([32, 16, 8, 4, 2, 1], np.uint8):
            places += step * (np.bitwise_count(bits >> (places + step)) >= from_end)
        return words * 64 + places

    def _pieces(self, bounds: np.ndarray) -> pa.Array:
        buffers = [None, pa.py_buffer(bounds.astype(np.int64)), pa.py_buffer(self.block)]
        return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)


def find_grid(block: bytes, separator: str, width: int, quoted: bool) -> Grid | None:
    """The grid, if the block is whole rows of `width` cells, quoted as RFC 4180 says."""
    if not block.endswith(b"\n"):
        return None
    wanted = [ord(separator), _LF, _QUOTE if quoted else None, _CR if b"\r" in block else None]
    marks, feeds, quotes, returns = _find(block, wanted)
    marks |= feeds
    inside = _between(quotes)
    may_open = _after(marks | quotes)
    may_open[0] |= 1
    may_close = _before(marks | quotes | returns)
    bare_returns = returns & ~_before(feeds)
    outside = ~inside
    stray = (quotes & inside & ~may_open) | (outside & ((quotes & ~may_close) | bare_returns))
    if inside[-1] >> 63 or stray.any():
        return None

    marks &= outside
    totals = np.cumsum(np.bitwise_count(marks), dtype=np.int64)
    breaks = _places(feeds | bare_returns)
    ending = np.flatnonzero(outside[breaks >> 6] >> (breaks & 63).astype(np.uint8) & 1)
    ends = breaks[ending]
    later = np.bitwise_count(marks[ends >> 6] >> (ends & 63).astype(np.uint8) >> 1)
    if (np.diff(totals[ends >> 6] - later, prepend=0) != width).any():
        return None
    starts, lines = np.append(0, ends + 1), np.append(0, ending + 1)
    return Grid(block, quoted, width, starts, lines, marks, totals)


def last_row_end(block: bytes, quoted: bool, earlier_quotes: int = 0) -> int:
    """Where the last whole row seems to end, or else the last whole line."""
    last = end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
    data = np.frombuffer(block, np.uint8, end)
    pieces = (data[start : start + _CACHED] for start in range(0, len(data), _CACHED))
    quotes = earlier_quotes + sum(np.count_nonzero(piece == _QUOTE) for piece in pieces)
    for _ in range(200):
        if not quoted or not end or quotes % 2 == 0:
            return end or last
        start = block.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', start, end), start
    return last


def _between(quotes: np.ndarray) -> np.ndarray:
    """The bits from each odd quote up to the next quote."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    return inside


def _after(bits: np.ndarray) -> np.ndarray:
    moved = bits << 1
    moved[1:] |= bits[:-1] >> 63
    return moved


def _before(bits: np.ndarray) -> np.ndarray:
    moved = bits >> 1
    moved[:-1] |= bits[1:] << 63
    return moved


def _find(block: bytes, wanted: list[int | None]) -> np.ndarray:
    """For each wanted byte, a bit wherever it stands."""
    data = np.frombuffer(block, np.uint8)
    bits = np.zeros((len(wanted), -(-len(data) // 64) * 8), np.uint8)
    for start in range(0, len(data), _CACHED):
        for row, byte in zip(bits, wanted, strict=True):
            if byte is not None:
                found = np.packbits(data[start : start + _CACHED] == byte, bitorder="little")
                row[start // 8 : start // 8 + len(found)] = found
    return bits.view("<u8")


def _places(bits: np.ndarray) -> np.ndarray:
    """Where the set bits are, quickly if they are few."""
    eights = np.flatnonzero(bits.view(np.uint8) != 0)
    found = np.unpackbits(bits.view(np.uint8)[eights], bitorder="little")
    places = np.flatnonzero(found.view(bool))
    return eights[places >> 3] * 8 + (places & 7)
