"""Labels: tidy them, fold them, and read them from a file of their own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.io import names, pan
from misinfo_cli.io.columns import find_column, require_column
from misinfo_cli.io.sources import PathLike
from misinfo_cli.io.tables import read_table
from misinfo_cli.io.unpacking import find_sources

_NO_LABEL = ("nan", "n/a", "na", "null", "#n/a", "#div/0!", "#ref!", "#value!", "#name?")
_KEYS = (*names.POST_ID, *names.USER)


def tidy(labels: pd.Series, mapping: Mapping[str, str] | None = None) -> pd.Series:
    """Labels without stray spaces or a spreadsheet's `.0`, then renamed by `mapping`."""
    labels = labels.str.strip().replace({"０": "0", "１": "1"})
    labels = labels.str.replace(r"^(-?\d+)(?:[.,]0+)?(?:[eE]\+0+)?$", r"\1", regex=True)
    labels = labels.mask(labels.str.lower().isin(_NO_LABEL), "")
    if not mapping:
        return labels
    olds = tidy(pd.Series(list(mapping), dtype="str")).str.lower()
    renamed = labels.str.lower().map(dict(zip(olds, mapping.values(), strict=True)))
    return renamed.astype("str").fillna(labels)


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


def parse_label_map(text: str | None) -> dict[str, str]:
    """`false=fake,misleading=fake,satire=` as a mapping; nothing after `=` means unlabelled."""
    pairs = [part.partition("=") for part in (text or "").split(",") if part.strip()]
    if not all(sign for _, sign, _ in pairs):
        raise InputError(f"--label-map {text!r}: write OLD=NEW pairs, as in false=fake,true=real.")
    return {old.strip(): new.strip() for old, _, new in pairs}


def as_key(cells: pd.Series) -> pd.Series:
    """Ids and handles as they are compared: in any case, with or without `@`."""
    keys = cells.str.strip().str.lower().str.removeprefix("@")
    return keys.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def is_damaged(ids: pd.Series) -> pd.Series:
    """True for an id that a spreadsheet wrote as `1.3e+18`."""
    return ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d\d")


def read_labelled(
    inputs: Iterable[PathLike], column: str | None = None, usual: Sequence[str] = names.LABEL
) -> pd.DataFrame:
    """Tables of labels, with or without a header, or PAN's files. The labels are in `label`."""
    corpus, tables = pan.Corpus(), []
    wanted = [column] if column else usual
    for source in find_sources(inputs):
        if corpus.take(source):
            continue
        table = read_table(source, (*wanted, *_KEYS))
        if not column and table.shape[1] == 2 and not find_column(table.columns, wanted):
            table = _name_pair(table)
        name = require_column(table.columns, [*wanted, "label"], source.name, "--label-column")
        tables.append(table.assign(label=table[name]))
    if corpus.authors or corpus.truth:
        tables.append(corpus.labels())
    if not tables:
        raise InputError("The labels' folder or archive holds no data files.")
    return pd.concat(tables).fillna("")


def _name_pair(table: pd.DataFrame) -> pd.DataFrame:
    """Two columns are a key and a label, whatever they are called, and may lack a header."""
    key, label = table.columns
    if find_column([label], (*_KEYS, *names.TEXT)):
        return table if find_column([key], _KEYS) else table.rename(columns={key: "label"})
    if find_column([key], _KEYS):
        return table.rename(columns={label: "label"})
    known = set(table[label].str.strip().str.lower())
    if label.lower() in known or key.startswith("@") or key.isdecimal():
        table = pd.concat([pd.DataFrame([[key, label]], [1], table.columns, dtype="str"), table])
    return table.set_axis(["id", "label"], axis=1)
