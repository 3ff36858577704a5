"""Files that were joined with `cat`: the header comes again, perhaps in another order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.header import Header


class RepeatedHeaders:
    """Takes the later headers out of one file's frames, and lines up the rows under them."""

    def __init__(self, header: Header) -> None:
        self._where = header.where
        titles = dict(zip(header.names, header.cells, strict=True))
        self._titles = [titles[name].strip() for name in header.columns] if header.cells[1:] else []
        self._words = {title for title in self._titles if any(map(str.isalpha, title))}
        #: Where each column is under the latest header, if that is not as under the first.
        self.order: list[int] | None = None

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows = list(self._header_rows(frame))
        if not rows and self.order is None:
            return frame
        parts, start = [], 0
        for end, cells in [*rows, (len(frame), None)]:
            part = frame.iloc[start:end]
            parts.append(
                part.iloc[:, self.order].set_axis(frame.columns, axis=1) if self.order else part
            )
            if cells is not None:
                self._follow(cells, frame.index[end])
            start = end + 1
        return pd.concat(parts)

    def _header_rows(self, frame: pd.DataFrame) -> Iterator[tuple[int, list[str]]]:
        if not self._words or frame.empty:
            return
        # The first cell may have a byte-order mark, and any may have a new name.
        known = [frame[name].isin(self._words).to_numpy() for name in frame.columns[:3]]
        for row in np.flatnonzero(np.any(known, axis=0)):
            cells = [cell.strip('\ufeff" ') for cell in frame.iloc[row].tolist()]
            shared = len(self._words.intersection(cells))
            if cells == self._titles or shared > max(1, len(self._words) / 2):
                yield int(row), cells

    def _follow(self, cells: list[str], line: int) -> None:
        if cells == self._titles:
            self.order = None
        elif sorted(cells) == sorted(set(self._titles)):
            self.order = [cells.index(title) for title in self._titles]
        else:
            raise InputError(
                f"{self._where}, line {line}: a header with other columns starts here. "
                "Give the files one by one, not joined."
            )
