"""Read files of labels, and find the column or the coders' columns that hold them."""

import logging
import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import ColumnName, Inputs, Names, as_names
from misinfo_cli.io import exports
from misinfo_cli.io.exports import pan
from misinfo_cli.io.exports.labelling import lone_answer, old_doccano_csv
from misinfo_cli.io.files.unpacking import find_sources, is_spreadsheet
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.tables import names
from misinfo_cli.io.tables.columns import choose_column, find_column, no_column, plain
from misinfo_cli.io.tables.parts import SHEET
from misinfo_cli.io.tables.profile import Column, usual_kind
from misinfo_cli.io.tables.reader import IN_MEMORY, is_json, listed, read_table

log = logging.getLogger(__name__)

_POST_FIELDS = ("id", "user", "time", "lang", "text", "is_repost", "hashtags", "label", "handle")


_LABEL_HINT = "label|class|categ|verdict|rating|fake|true|truth|veracity|rumou?r|annot|gold|stance"


#: The column that marks the labels of a sheet that overrules the coders.
FINAL = "@final"
_NOT_LABELS = ("id", "note", "notes", "comment", "comments", "confidence", "time", "date", "name")
_STUDIO_OWN = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_KEYS = (*names.POST_ID, *names.USER)


def read_labelled(
    inputs: Inputs, column: str | None = None, usual: Sequence[str] = names.LABEL
) -> pd.DataFrame:
    """Tables of labels, with or without a header, or PAN's files. The labels are in `label`."""
    table = pd.concat(table for _, table in label_tables(inputs, column, usual)).fillna("")
    return table[table[FINAL] == ""] if FINAL in table else table


def label_tables(
    inputs: Inputs,
    column: ColumnName | None = None,
    usual: Sequence[str] = names.LABEL,
    sheet: Names | None = None,
) -> list[tuple[str, pd.DataFrame]]:
    """Each file's name and its table, with the labels in `label`.

    A table with a column for each coder becomes one with a row for each label, and `coder`.
    """
    corpus, tables = pan.Corpus(), []
    wanted = [*([str(column), *as_names(str(column))] if column else usual), *names.FINAL_LABEL]
    carried = set(map(plain, (*wanted, *names.CODER, "label", "chosen")))
    adapt = partial(exports.records_in, context=exports.Context(), carried=carried)
    for item in listed(inputs):
        if isinstance(item, pd.DataFrame):
            tables.append((IN_MEMORY, _with_label(read_table(item), column, usual, IN_MEMORY)))
            continue
        for source in find_sources(item, sheet):
            if not corpus.take(source):
                table = read_table(source, (*wanted, *names.CODER, *_KEYS), adapt)
                if exports.table_format(table.columns) is old_doccano_csv:
                    table = old_doccano_csv(table)
                if not (is_json(source) or is_spreadsheet(source)):
                    table = table.rename(columns={SHEET: f"source_{SHEET}"})
                tables.append((source.name, _with_label(table, column, usual, source.name)))
    if corpus.authors or corpus.truth:
        tables.append(("the PAN truth", corpus.labels()))
    if not tables:
        raise InputError("The labels' folder or archive holds no data files.")
    return tables


def without_overruled(table: pd.DataFrame) -> pd.DataFrame:
    """One of `label_tables`, in which a row of the file has only its final label, if it has one."""
    if FINAL not in table:
        return table
    is_final, is_filled = table[FINAL] != "", table["label"].str.strip() != ""
    overruled = table.index.isin(table.index[is_final & is_filled])
    return table[is_final == overruled].sort_index(kind="stable")


def _with_label(
    table: pd.DataFrame, column: ColumnName | None, usual: Sequence[str], where: str
) -> pd.DataFrame:
    """The table's labels, followed by any that overrule them."""
    if not (final := find_column(table.columns, names.FINAL_LABEL)) or final == column:
        return _with_coded_label(table, column, usual, where)
    coded, settled = table.drop(columns=final), table.assign(label=table[final], **{FINAL: "yes"})
    # A sheet of disagreements only shows the coders' labels, which their own files give.
    has_own = find_column(coded.columns, [str(column), *usual]) or _coder_columns(coded)[1:]
    if "majority" in table or not has_own:
        return settled
    return pd.concat([_with_coded_label(coded, column, usual, where), settled]).fillna("")


def _with_coded_label(
    table: pd.DataFrame, column: ColumnName | None, usual: Sequence[str], where: str
) -> pd.DataFrame:
    if column:
        given = choose_column(table.columns, column)
        coders = [choose_column(table.columns, name) for name in as_names(str(column))]
        if not given and len(coders) > 1 and all(coders):
            return _by_coder(table, list(filter(None, coders)))
        name = given or find_column(table.columns, ["label"])
    else:
        name = lone_answer(table.columns) or find_column(table.columns, [*usual, "label"])
        if not name and len(by_coder := _coder_columns(table)) > 1:
            return _by_coder(table, by_coder)
        if not name and table.columns.drop(SHEET, errors="ignore").size == 2:
            pair = _name_pair(table.drop(columns=SHEET, errors="ignore"))
            table = pair.assign(**{SHEET: table[SHEET]}) if SHEET in table else pair
            name = find_column(table.columns, ["label"])
        name = name or _only_answer(table, where)
    if not name:
        error = no_column(table.columns, str(column or usual[0]), where, "`label_column=`")
        hint = likely_labels(table)
        hint += ' For a column for each coder, give `label_column="A,B"`.' * (" or " in hint)
        raise InputError(f"{error} {hint}".strip())
    return table.assign(label=table[name])


def _coder_columns(table: pd.DataFrame) -> list[str]:
    """Columns such as `coder_1` and `coder_2`, or `label_ann` and `label_bob`, with like values.

    Flags called `label_fake` and `label_health` are more likely two questions than two coders.
    """
    found = {}
    for name in table.columns:
        column = Column(name, table[:5000])
        named = column.has(names.CODER_WORDS) and not find_column([name], names.CODER)
        if not (named or column.has(names.LABEL)) or column.has(_NOT_LABELS) or not column.values:
            continue
        labels = set(tidy(pd.Series(column.values, dtype="str")).str.lower())
        numbered = re.search(r"\d|[\W_][a-z]$", name, re.IGNORECASE)
        if named or numbered or not labels <= {"0", "1", "true", "false", "yes", "no"}:
            found[name] = labels
    widest = max(found.values(), key=len, default=set())
    alike = all(2 * len(labels & widest) > len(labels) for labels in found.values())
    return list(found) if alike else []


def _by_coder(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    shared = table.drop(columns=list(columns))
    return pd.concat(
        shared.assign(label=table[name], coder=re.sub(r"(?i)^label[\W_]+|[\W_]+label$", "", name))
        for name in columns
    )


def _only_answer(table: pd.DataFrame, where: str) -> str | None:
    """Label Studio's tables call the labels what the project's form called its question."""
    if "annotation_id" not in table:
        return None
    found = list(_few_valued(table.drop(columns=list(_STUDIO_OWN), errors="ignore")))
    if len(found) == 1:
        log.info(f"{where}: taking the labels in {found[0]!r}. `label_column=` names another.")
    return found[0] if len(found) == 1 else None


def no_labels_hint(posts: pd.DataFrame) -> str:
    """A sentence that names the post table's other columns that may hold labels."""
    return likely_labels(posts.drop(columns=list(_POST_FIELDS), errors="ignore"))


def likely_labels(table: pd.DataFrame, most: int = 3) -> str:
    """A sentence that lists the columns with a few short values each; empty if there is none."""
    found = []
    for name, values in _few_valued(table).items():
        if len(values) > 1 and not find_column([name], (*names.CODER, SHEET)):
            hinted = re.search(_LABEL_HINT, name, re.IGNORECASE) is not None
            shown = ", ".join(values[:4]) + (", …" if len(values) > 4 else "")
            found.append((not hinted, len(values), f"{name!r} ({shown})"))
    choices = " or ".join(text for *_, text in sorted(found, key=lambda each: each[:2])[:most])
    return f"They may be in {choices}." if found else ""


def _few_valued(table: pd.DataFrame) -> dict[str, list[str]]:
    """The columns that have a few short values, with those, the commonest first."""
    found = {}
    for name, cells in table.head(5000).items():
        values = tidy(cells.astype("str").fillna(""))
        counts = values[values != ""].value_counts()
        if 0 < len(counts) <= min(12, max(2, counts.sum() / 2)) and values.str.len().max() <= 60:
            found[str(name)] = counts.index.tolist()
    return found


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
