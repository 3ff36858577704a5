"""Find duplicates. Exports that overlap have them, and no count may take one twice."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from misinfo_cli.io.files.scratch import Spool
from misinfo_cli.io.labels.join import TWO_LABELS
from misinfo_cli.io.posts.ids import SeenHashes

#: A post is a duplicate if an earlier one has the same id and the same text.
SAME_POST = ("id", "text")
#: The column that is true for a duplicate.
DUPLICATE = "@duplicate"


class Duplicates:
    """Remembers the rows of the batches so far, in 8 bytes each."""

    def __init__(self, key: Sequence[str] = SAME_POST) -> None:
        self._key, self._seen = list(key), SeenHashes()

    def hashes(self, rows: pd.DataFrame) -> np.ndarray:
        """A number for each row, which its duplicates share."""
        return pd.util.hash_pandas_object(rows[self._key], index=False, categorize=False).to_numpy()

    def find(self, rows: pd.DataFrame) -> np.ndarray:
        """True for each row that repeats an earlier one, in this batch or another."""
        return self._seen.count_earlier(self.hashes(rows)) > 0


def flag_duplicates(
    batches: Iterable[pd.DataFrame], key: Sequence[str] = SAME_POST
) -> Iterator[pd.DataFrame]:
    """The batches with the column `DUPLICATE`."""
    duplicates = Duplicates(key)
    for rows in batches:
        yield rows.assign(**{DUPLICATE: duplicates.find(rows)})


def merge_labels(
    batches: Iterable[pd.DataFrame], key: Sequence[str] = SAME_POST
) -> Iterator[pd.DataFrame]:
    """Flagged batches with `TWO_LABELS`, in which each row also has its duplicates' label.

    The duplicate may come last, so the batches wait on disk until all have been seen.
    """
    hashes = Duplicates(key).hashes
    with Spool() as spool:
        tickets, later = [], [pd.Series([], pd.Index([], np.uint64), dtype="str")]
        for rows in batches:
            tickets.append(spool.put(rows))
            labelled = rows[rows[DUPLICATE] & (rows["label"] != "")]
            later.append(labelled["label"].set_axis(hashes(labelled)))
        labels = pd.concat(later)
        first = labels.groupby(level=0).first()
        disputed = first.index[labels.str.lower().groupby(level=0).nunique() > 1]
        for rows in map(spool.get, tickets):
            two = rows.get(TWO_LABELS, pd.Series(False, rows.index))
            if len(first):
                own = hashes(rows)
                other = first.reindex(own).set_axis(rows.index)
                label = rows["label"].mask(rows["label"] == "", other.fillna(""))
                two = two | other.notna() & (label.str.lower() != other.str.lower())
                two |= np.isin(own, disputed)
                rows["label"] = label.mask(two, "")
            yield rows.assign(**{TWO_LABELS: two})
