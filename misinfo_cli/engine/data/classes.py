"""Which classes the labels name, and which is the positive one."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.labels.spelling import tidy

#: More than this is a column of ids or scores, not a coding scheme.
MAX_CLASSES = 50

_POSITIVE = re.compile(
    r"1|yes|pos(itive)?|fake([ _-]?news)?|trolls?|bots?|spreaders?|rumou?rs?|hoax|misleading"
    r"|conspira(cy|cist|torial)([ _-]?theorists?)?|[md]isinfo(rmation)?"
    r"|unreliable|state[ _-]?backed"
)


def find_classes(labels: pd.Series, positive: str | None = None) -> tuple[str, ...]:
    """Each class in its commonest spelling: the negative then the positive, or all in order.

    Among three or more, `positive` is set against the rest, which become `not POSITIVE`.
    """
    spellings: dict[str, str] = {}
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    for label in counts.index:
        spellings.setdefault(label.lower(), label)
    listed = ", ".join(repr(label[:30]) for label in list(spellings.values())[:6])
    if len(spellings) < 2:
        raise InputError(f"There is only one class ({listed}). Add examples of the other.")
    if len(spellings) > 2 and positive is None:
        if len(spellings) > MAX_CLASSES:
            raise InputError(
                f"There are {len(spellings):,} classes ({listed}, …), and the limit is "
                f"{MAX_CLASSES}. Check `label_column=`, or merge them with `label_map=`."
            )
        return tuple(spellings[key] for key in sorted(spellings))
    chosen = positive_label(list(spellings), positive)
    if chosen not in spellings:
        raise InputError(f"`positive={positive!r}` is not one of the labels ({listed}).")
    label = spellings.pop(chosen)
    return (*spellings.values(), label) if len(spellings) == 1 else (f"not {label}", label)


def positive_label(labels: Sequence[str], positive: str | None) -> str:
    """The positive class in lower case: the one given, or the one obvious among `labels`."""
    if positive is not None:
        return tidy(pd.Series([str(positive)], dtype="str")).iloc[0].lower()
    obvious = list(filter(is_positive, labels))
    if len(obvious) != 1:
        raise InputError(
            f"Which of {' and '.join(map(repr, sorted(labels)))} is to be detected? "
            "Say so with `positive=`."
        )
    return obvious[0]


def is_positive(label: str) -> bool:
    """Whether a label plainly names what is to be detected. "true" can mean "is fake" too."""
    return bool(_POSITIVE.fullmatch(label.lower()))


def to_targets(labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Each label's place in `classes`; 0 for any other, which is the rest."""
    return pd.Index([name.lower() for name in classes]).get_indexer(labels.str.lower()).clip(0)
