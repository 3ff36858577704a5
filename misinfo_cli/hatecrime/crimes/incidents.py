"""Read files of incidents, or of daily, weekly or monthly totals, into rows that look alike."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING, MISSING_VALUES
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime.crimes import columns as names
from misinfo_cli.hatecrime.inputs import NamedTable
from misinfo_cli.hatecrime.options import CrimeOptions
from misinfo_cli.hatecrime.states import state_code
from misinfo_cli.hatecrime.steps import Step, period_starts
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.tables.columns import find_column, plain, require_column
from misinfo_cli.io.tables.parts import SHEET
from misinfo_cli.io.tables.reader import read_table
from misinfo_cli.io.tables.values import parse_dates, parse_flags, parse_numbers

log = logging.getLogger(__name__)

_NO_ID = ("0", "?", "unknown", "unk", "pending", "redacted", "tbd")
_VERDICT_NAMES = "dispos|status|finding|outcome|founded|determin|classif|result|clearance"
_DISMISSED = r"(?i)\bunfounded|\b(?:not(?: a)?|non|no)[\s-]*(?:hate|bias)"
_SURELY_NO_BIAS = rf"{_DISMISSED}|^88$"
_NO_BIAS = rf"{_SURELY_NO_BIAS}|^none$"
_MOST_UNSURE = 0.1
_HATE_FLAG = r"(?:is)?(?:hatecrime|biascrime|biasmotivated|hatebias)(?:flag|ind|indicator|yn)?"
_NIBRS = ("nibrs_month_id", "cargo_theft_flag", "cleared_except_id", "attempt_complete_flag")
#: Three times the hate crimes of the whole United States.
_MOST_A_DAY = 100


@dataclass(frozen=True, eq=False)
class CrimeFile:
    """`date` and `count` for each row, and whichever of these the file has.

    `id`, `state`, `region`, `agency`, `ori`, `bias` and `offence` are text. A date is the first
    day of its period. Totals have `partial`, and a count of NaN where it is unknown.
    """

    rows: pd.DataFrame
    step: Step
    date_column: str


def read_file(source: Source | NamedTable, options: CrimeOptions) -> CrimeFile:
    """One file's incidents or totals. A row that is no hate crime is marked in `dismissed`."""
    where = source.name
    date, count, id_ = (
        options.get("date_column"),
        options.get("count_column"),
        options.get("id_column"),
    )
    named = [name for name in (date, count) if name]
    expected = [*named, *names.DATES, *names.COUNTS, *names.IDS, "month"]
    table = source.cells if isinstance(source, NamedTable) else read_table(source, expected)
    if table.empty:
        raise InputError(f"{where} has a header and no rows.")
    days, step = _days(names.date_cells(table, date, where), where, options.get("date_order"))
    rows, dated = pd.DataFrame({"date": days, "count": 1.0}), str(days.name)

    for label, name in names.label_columns(table, options, where).items():
        rows[label] = table[name].str.strip()
    biases, is_sure = names.bias_columns(table, options.get("bias_column"), where)
    if biases:
        rows["bias"] = _in_one_cell(table[biases])
    if "state" not in rows and SHEET in table and all(map(state_code, table[SHEET].unique())):
        rows["state"] = table[SHEET]
    if "state" in rows:
        codes, spellings = pd.factorize(rows["state"])
        rows["state"] = pd.array([state_code(text) or text for text in spellings], "str").take(
            codes
        )
    elif "region" in rows and (states := _states_in(rows["region"])) is not None:
        rows["state"] = states
    if identifying := names.id_column(table, id_, where):
        rows["id"] = _ids(table[identifying], days, where, lasting=bool(id_))

    if totals := names.count_column(table, days, count, "id" in rows, where):
        rows["count"] = _counts(table[totals], where)
        step = step if step == "month" else _step_of_totals(days, where)
        if step != "day" or "id" not in rows:
            flag = find_column(table.columns, ["partial"])
            rows["partial"] = parse_flags(table[flag]) if flag else False
        if step == "week" and find_column([dated], names.WEEK_ENDS):
            rows["date"] -= pd.Timedelta(days=6)
    elif find_column([dated], names.WEEKS):
        require_column(table.columns, names.COUNTS, where, "`count_column=`")
    elif not options.get("all_crimes"):
        rows["dismissed"] = _not_hate_crimes(table, rows, where)
        if len(biases) == 1 and not is_sure:
            _require_few_without_bias(rows["bias"], biases[0], where)
    if step == "month":
        rows["date"] = period_starts(rows["date"].to_numpy(), step).astype("datetime64[s]")
    return CrimeFile(rows, step, dated)


def with_labels(rows: pd.DataFrame, column: str, wanted: Sequence[str], where: str) -> pd.Series:
    """True for rows that have one of the `wanted` labels: a whole one, or else words of one."""
    held = label_cells(rows, column, where)
    if column == "agency" and "ori" in rows:
        held = held + ";" + rows["ori"].fillna("")
    cells = {cell: split_labels(cell) for cell in held.unique()}
    labels = sorted({label for listed in cells.values() for label in listed})
    chosen: set[str] = set()
    for text in wanted:
        words = r"\b" + r"\W+".join(re.findall(r"\w+", text))
        found = [label for label in labels if plain(label) == plain(text)] or [
            label for label in labels if plain(text) and re.search(words, label, re.IGNORECASE)
        ]
        if not found:
            listed = "; ".join(labels[:12]) + ("; …" if labels[12:] else "")
            raise InputError(f"{where} has no {column} like {text!r} (it has: {listed}).")
        chosen.update(found)
    log.info("Counting the %s: %s.", column, "; ".join(sorted(chosen)))
    return held.isin([cell for cell, listed in cells.items() if chosen & set(listed)])


def label_cells(rows: pd.DataFrame, column: str, where: str) -> pd.Series:
    """A column of labels, which every file must have had."""
    if column not in rows or rows[column].isna().any():
        raise InputError(f"{where} has no {column} column. Name it with `{column}_column=`.")
    return rows[column]


def split_labels(cell: str) -> list[str]:
    """The values in a cell. The FBI parts them with semicolons."""
    return list(dict.fromkeys(label.strip() for label in cell.split(";") if label.strip()))


def keep(rows: pd.DataFrame, kept: pd.Series, reason: str) -> pd.DataFrame:
    """The rows that are `kept`. The others are counted in a note."""
    if not (dropped := len(rows) - int(kept.sum())):
        return rows
    log.info("Left out %s %s.", counted(dropped, "row"), reason)
    return rows[kept]


def _not_hate_crimes(table: pd.DataFrame, rows: pd.DataFrame, where: str) -> np.ndarray:
    """Rows that the police found unfounded or without bias. A file of all crime is refused."""
    dismissed = _matching(rows["bias"], _NO_BIAS) if "bias" in rows else np.zeros(len(rows), bool)
    marks_hate = "bias" in rows
    for name, cells in table.items():
        if re.fullmatch(_HATE_FLAG, plain(str(name))):
            flags = parse_flags(cells).to_numpy()
            is_flag = flags.any() or _matching(cells, r"(?i)^\s*(?:n|no|f|false|0)\s*$").any()
            dismissed, marks_hate = dismissed | (~flags & is_flag), True
        elif re.fullmatch("(?:is)?unfounded(?:flag)?", plain(str(name))):
            dismissed = dismissed | parse_flags(cells).to_numpy()
        elif re.search(_VERDICT_NAMES, plain(str(name))):
            dismissed = dismissed | _matching(cells, _DISMISSED)
    if marks_hate:
        return dismissed
    fix = "Give a file of hate crimes, or `all_crimes=True` to count every row."
    if find_column(table.columns, _NIBRS):
        raise InputError(f"{where} is a NIBRS table of all crimes, and names no bias. {fix}")
    if "offence" in rows and len(rows) > _MOST_A_DAY * max(rows["date"].nunique(), 30):
        raise InputError(
            f"{where} has over {_MOST_A_DAY} offences a day and names no bias, so it seems to "
            f"hold all crimes. {fix}"
        )
    return dismissed


def _in_one_cell(biases: pd.DataFrame) -> pd.Series:
    """Each row's biases. Where each kind has a column, `None` only says that it is another kind."""
    columns = [cells.str.strip() for _, cells in biases.items()]
    if len(columns) == 1:
        return columns[0]
    first, *others = (
        cells.mask(_matching(cells, _NO_BIAS) | cells.isin(MISSING), "") for cells in columns
    )
    joined = first.str.cat(others, sep=";").str.replace(";+", ";", regex=True).str.strip(";")
    # In numbered columns, the first says so in as many words if there was no bias at all.
    return joined.mask((joined == "") & _matching(columns[0], _SURELY_NO_BIAS), columns[0])


def _require_few_without_bias(cells: pd.Series, name: str, where: str) -> None:
    """A bare `None` in a column that was only guessed must not discard much of a file."""
    unsure = _matching(cells, _NO_BIAS) & ~_matching(cells, _SURELY_NO_BIAS)
    if unsure.mean() > _MOST_UNSURE:
        raise InputError(
            f"{where}: {unsure.sum():,} of {len(cells):,} rows have no bias in {name!r}. To leave "
            f'them out, give `bias_column="{name}"`; to count them, `all_crimes=True`.'
        )


def _matching(cells: pd.Series, pattern: str) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    return np.array([bool(re.search(pattern, cell)) for cell in distinct])[codes]


def _states_in(regions: pd.Series) -> pd.Series | None:
    """`MI+OH` for `US-MI+US-OH`, as `crimes` writes it. None for a city's own regions."""
    states = {}
    for region in regions.unique():
        # A bare NE or MD may be a part of town.
        codes = [len(part) > 2 and state_code(part) for part in region.split("+")]
        if region != "US" and not all(codes):
            return None
        states[region] = region if region == "US" else "+".join(map(str, codes))
    return regions.map(states)


def _days(cells: pd.Series, where: str, order: str | None) -> tuple[pd.Series, Step]:
    """The dates, and whether they give the day or only the month."""
    codes, distinct = pd.factorize(cells)
    spelled = pd.Series(distinct, dtype="str").str.strip()
    months = spelled[spelled.str.fullmatch(names.MONTH)]
    # The FBI's spelling, 31-AUG-91, is read much faster when its format is named.
    days = pd.to_datetime(spelled, format="%d-%b-%y", errors="coerce").astype("datetime64[s]")
    days = days.take(codes).set_axis(cells.index).rename(cells.name)
    if days.hasnans:
        firsts = spelled.replace({text: _first_of_month(text) for text in months})
        days = parse_dates(
            firsts.take(codes).set_axis(cells.index).rename(cells.name), where, order
        )
    known = pd.DatetimeIndex(days.dropna().unique())
    if known.empty:
        raise InputError(f"{where}: {cells.name!r} holds no dates. Give `date_column=`.")
    several = len(known) >= 3 or days.count() >= 10 or "month" in plain(str(cells.name))
    monthly = several and (known.is_month_start.all() or known.is_month_end.all())
    return days, "month" if monthly or len(months) else "day"


def _first_of_month(text: str) -> str:
    """`2022-03-01` or `1 Mar 22` for `03/2022` or `Mar-22`."""
    month, year = re.findall(r"\w+", text)
    if re.fullmatch(r"\d{4}", month):
        month, year = year, month
    return f"{year}-{int(month):02}-01" if month.isdecimal() else f"1 {month} {year}"


def _ids(cells: pd.Series, days: pd.Series, where: str, lasting: bool) -> pd.Series:
    ids = cells.str.strip()
    if not ids.str.isdecimal().all():
        ids = ids.str.removesuffix(".0")
        if (rounded := ids.str.fullmatch(r"\d(?:[.,]\d{1,8})?[eE]\+\d+")).any():
            raise InputError(
                f"{where}, line {rounded.idxmax()}: a spreadsheet rounded the id "
                f"{ids[rounded].iloc[0]!r}, so repeats can't be told. Use the original file, or "
                "give `id_column='none'` to count every row."
            )
    ids = ids.mask(ids.str.lower().isin([*MISSING_VALUES, *_NO_ID]))
    name = plain(str(cells.name))
    if lasting or name == "incidentid":
        return ids
    # A bare id may be a row number, which starts again in each file; case numbers may each year.
    return ids + " " + (days if name == "id" else days.dt.year.astype("Int64")).astype("str")


def _step_of_totals(days: pd.Series, where: str) -> Step:
    """Totals for longer spans must not pass for totals of their first day."""
    if days.dt.day_of_week.nunique() == 1:
        return "week"
    steps = days.dropna().drop_duplicates().sort_values().diff().dt.days.dropna()
    if len(steps) >= 3 and steps.between(28, 31).all():
        return "month"
    if (steps == 7).mean() > 0.5:
        odd = days[days.notna() & (days.dt.day_of_week != days.dt.day_of_week.mode()[0])]
        raise InputError(
            f"{where}, line {odd.index[0]}: the week of {odd.iloc[0]:%Y-%m-%d} starts on another "
            "day than the others. Correct the date, or remove the row."
        )
    return "day"


def _counts(cells: pd.Series, where: str) -> pd.Series:
    counts = parse_numbers(cells, where, whole=bool(find_column([str(cells.name)], names.COUNTS)))
    if (bad := (counts < 0) | counts.isna().all()).any():
        raise InputError(
            f"{where}, line {bad.idxmax()}: {cells[bad].iloc[0]!r} in {cells.name!r} is not a "
            "count. Write a number that is 0 or more."
        )
    return counts
