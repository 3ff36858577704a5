"""Spell labels, and the keys that they are joined on, one way."""

import ast
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from misinfo_cli.core.missing import MISSING_VALUES
from misinfo_cli.io.exports.labelling import CLASSIFYING

log = logging.getLogger(__name__)

_FORMULA_ERRORS = ("#div/0!", "#ref!", "#value!", "#name?")
#: A coding scheme may well have a class called `none`, `nat` or `-`.
_NO_LABEL = {*MISSING_VALUES, *_FORMULA_ERRORS} - {"none", "nat", "-"}


def tidy(labels: pd.Series, mapping: Mapping[str, str] | None = None) -> pd.Series:
    """Labels without stray spaces or a spreadsheet's `.0`, then renamed by `mapping`.

    A list of labels is one label: its parts in order, joined with `#` as doccano does.
    """
    labels = labels.str.strip().replace({"０": "0", "１": "1"})
    labels = labels.str.replace(r"^(-?\d+)(?:[.,]0+)?(?:[eE]\+0+)?$", r"\1", regex=True)
    labels = labels.mask(labels.str.lower().isin(_NO_LABEL), "")
    if (listed := labels.str.contains(r"^[\[{]|.#.")).any():
        sets = {label: _as_set(label) for label in labels[listed].unique()}
        labels = labels.mask(listed, labels.map(sets))
    if not mapping:
        return labels
    news = map(str, mapping.values())
    renamed = labels.str.lower().map(dict(zip(_old_labels(mapping), news, strict=True)))
    return renamed.astype("str").fillna(labels)


def _as_set(label: str) -> str:
    if label[0] not in "[{":
        parts = label.split("#")
    else:
        try:
            parts = _choices(ast.literal_eval(label))
        except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
            return label
    return "#".join(sorted({part.strip() for part in parts} - {""}, key=str.casefold))


def _choices(value: object, depth: int = 0) -> list[str]:
    """The labels in a list, or under one of Label Studio's keys. A taxonomy's path is one."""
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= set(CLASSIFYING):
        return _choices(*value.values())
    if isinstance(value, list) and not depth:
        return [label for item in value for label in _choices(item, 1)]
    if isinstance(value, list) and all(isinstance(step, str) for step in value):
        return ["/".join(value)]
    if isinstance(value, str | int):
        return [str(value)]
    raise ValueError("spans and the like are no labels of a whole text")


def check_label_map(mapping: Mapping[str, str] | None, labels: Collection[str]) -> None:
    """Warn of the keys of `mapping` that none of `labels`, as they were read, has."""
    known = tidy(pd.Series(list(labels), dtype="str")).drop_duplicates().sort_values()
    known = known[known != ""]
    if not mapping or known.empty:
        return
    found = _old_labels(mapping).isin(["", *known.str.lower()])
    if unused := [repr(old) for old, used in zip(mapping, found, strict=True) if not used]:
        shown = ", ".join(known[:12]) + (", …" if len(known) > 12 else ".")
        log.warning(f"`label_map=` names {', '.join(unused)}, but the labels are {shown}")


def _old_labels(mapping: Mapping[str, str]) -> pd.Series:
    return tidy(pd.Series(list(map(str, mapping)), dtype="str")).str.lower()


@dataclass
class Spellings:
    """Spells labels that differ only in case one way: the commonest where they first show."""

    _chosen: dict[str, str] = field(default_factory=dict)

    def __call__(self, labels: pd.Series) -> pd.Series:
        spelled = {
            label: self._chosen.setdefault(label.casefold(), label)
            for label in labels.value_counts().index
        }
        same = all(label == chosen for label, chosen in spelled.items())
        return labels if same else labels.map(spelled).astype("str")


def as_key(cells: pd.Series) -> pd.Series:
    """Ids and handles as they are compared: in any case, with or without `@`.

    A spreadsheet marks a long number as text with a leading apostrophe.
    """
    keys = cells.str.strip().str.lower().str.replace(r"^['@]", "", regex=True)
    return keys.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def is_damaged(ids: pd.Series) -> pd.Series:
    """True for an id that a spreadsheet wrote as `1.3e+18`."""
    return ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d\d")
