"""Put batches aside for a second pass, so that memory stays flat."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from misinfo_cli.io.scratch import full_disk_named

_IN_MEMORY = 32 << 20

#: Where a value lies: its place, its stored size and its size.
Ticket = tuple[int, int, int]


class Spool:
    """Values in a temporary file that has no name: no other process sees it, and none is left."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # on a full disk, it would try again to write what is left
            self._file.close()

    def put(self, value: Any) -> Ticket:
        """Store a value."""
        data = pickle.dumps(value, protocol=5)
        with full_disk_named():
            place = self._file.seek(0, 2)
            stored = self._file.write(pa.compress(data, "lz4_raw", asbytes=True))
            self._file.flush()
        return place, stored, len(data)

    def get(self, ticket: Ticket) -> Any:
        """A value that `put` stored."""
        place, stored, size = ticket
        self._file.seek(place)
        return pickle.loads(pa.decompress(self._file.read(stored), size, "lz4_raw"))


def same_columns(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The batches, each with the columns of all of them; a text column that one lacks is empty."""
    with Spool() as spool:
        columns: dict[str, None] = {}
        tickets = []
        for frame in frames:
            columns |= dict.fromkeys(frame.columns)
            tickets.append(spool.put(frame))
        for ticket in tickets:
            yield spool.get(ticket).reindex(columns=list(columns), fill_value="")
