"""Labels: tidy them, fold them, and read them from a file of their own."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING_VALUES
from misinfo_cli.core.options import Inputs
from misinfo_cli.io.exports import pan
from misinfo_cli.io.files.unpacking import find_sources
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, no_column
from misinfo_cli.io.tables.profile import usual_kind
from misinfo_cli.io.tables.reader import IN_MEMORY, listed, read_table

log = logging.getLogger(__name__)

_FORMULA_ERRORS = ("#div/0!", "#ref!", "#value!", "#name?")
#: A coding scheme may well have a class called `none`, `nat` or `-`.
_NO_LABEL = {*MISSING_VALUES, *_FORMULA_ERRORS} - {"none", "nat", "-"}
_POST_FIELDS = ("id", "user", "time", "lang", "text", "is_repost", "hashtags", "label", "handle")
_LABEL_HINT = "label|class|categ|verdict|rating|fake|true|truth|veracity|rumou?r|annot|gold|stance"
_KEYS = (*names.POST_ID, *names.USER)


def tidy(labels: pd.Series, mapping: Mapping[str, str] | None = None) -> pd.Series:
    """Labels without stray spaces or a spreadsheet's `.0`, then renamed by `mapping`."""
    labels = labels.str.strip().replace({"０": "0", "１": "1"})
    labels = labels.str.replace(r"^(-?\d+)(?:[.,]0+)?(?:[eE]\+0+)?$", r"\1", regex=True)
    labels = labels.mask(labels.str.lower().isin(_NO_LABEL), "")
    if not mapping:
        return labels
    news = map(str, mapping.values())
    renamed = labels.str.lower().map(dict(zip(_old_labels(mapping), news, strict=True)))
    return renamed.astype("str").fillna(labels)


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
    """Ids and handles as they are compared: in any case, with or without `@`."""
    keys = cells.str.strip().str.lower().str.removeprefix("@")
    return keys.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def is_damaged(ids: pd.Series) -> pd.Series:
    """True for an id that a spreadsheet wrote as `1.3e+18`."""
    return ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d\d")


def read_labelled(
    inputs: Inputs, column: str | None = None, usual: Sequence[str] = names.LABEL
) -> pd.DataFrame:
    """Tables of labels, with or without a header, or PAN's files. The labels are in `label`."""
    return pd.concat(table for _, table in label_tables(inputs, column, usual)).fillna("")


def label_tables(
    inputs: Inputs, column: str | int | None = None, usual: Sequence[str] = names.LABEL
) -> list[tuple[str, pd.DataFrame]]:
    """As `read_labelled`, but each file's table on its own, with the file's name."""
    corpus, tables = pan.Corpus(), []
    wanted = [str(column)] if column else usual

    def add(where: str, table: pd.DataFrame) -> None:
        if not column and table.shape[1] == 2 and not find_column(table.columns, wanted):
            table = _name_pair(table)
        name = column and choose_column(table.columns, column)
        if not (name := name or find_column(table.columns, [*wanted, "label"])):
            error = no_column(table.columns, wanted[0], where, "`label_column=`")
            raise InputError(f"{error} {likely_labels(table)}".strip())
        tables.append((where, table.assign(label=table[name])))

    for item in listed(inputs):
        if isinstance(item, pd.DataFrame):
            add(IN_MEMORY, read_table(item))
            continue
        for source in find_sources(item):
            if not corpus.take(source):
                add(source.name, read_table(source, (*wanted, *_KEYS)))
    if corpus.authors or corpus.truth:
        tables.append(("the PAN truth", corpus.labels()))
    if not tables:
        raise InputError("The labels' folder or archive holds no data files.")
    return tables


def no_labels_hint(posts: pd.DataFrame) -> str:
    """A sentence that names the post table's other columns that may hold labels."""
    return likely_labels(posts.drop(columns=list(_POST_FIELDS), errors="ignore"))


def likely_labels(table: pd.DataFrame, most: int = 3) -> str:
    """A sentence that lists the columns with a few short values each; empty if there is none."""
    found = []
    for name, cells in table.head(5000).items():
        values = tidy(cells.astype("str").fillna(""))
        values = values[values != ""]
        counts = values.value_counts()
        if 2 <= len(counts) <= min(12, max(2, len(values) / 2)) and values.str.len().max() <= 60:
            hinted = re.search(_LABEL_HINT, str(name), re.IGNORECASE) is not None
            shown = ", ".join(counts.index[:4]) + (", …" if len(counts) > 4 else "")
            found.append((not hinted, len(counts), f"{name!r} ({shown})"))
    choices = " or ".join(text for *_, text in sorted(found, key=lambda each: each[:2])[:most])
    return f"They may be in {choices}." if found else ""


def _name_pair(table: pd.DataFrame) -> pd.DataFrame:
    """Two columns are a key and a label, whatever they are called, and may lack a header."""
    key, label = table.columns
    if find_column([label], (*_KEYS, *names.TEXT)):
        return table if find_column([key], _KEYS) else table.rename(columns={key: "label"})
    if find_column([key], _KEYS):
        return table.rename(columns={label: "label"})
    if label == "column_2":
        prose = [usual_kind(table[name][:50]) == "prose" for name in table]
        titles = (
            ["text", "label"] if prose[0] else ["label", "text"] if prose[1] else ["id", "label"]
        )
        return table.set_axis(titles, axis=1)
    known = set(table[label].str.strip().str.lower())
    if label.lower() in known or key.startswith("@") or key.isdecimal():
        table = pd.concat([pd.DataFrame([[key, label]], [1], table.columns, dtype="str"), table])
    return table.set_axis(["id", "label"], axis=1)
