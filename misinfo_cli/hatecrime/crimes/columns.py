"""Which column of a crime file is which: by its name, or else by what it holds."""

import logging
import re
from collections.abc import Sequence

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING_VALUES
from misinfo_cli.core.wording import first_few
from misinfo_cli.hatecrime.options import CrimeOptions
from misinfo_cli.io.tables.columns import find_column, plain, require_column
from misinfo_cli.io.tables.profile import Column

log = logging.getLogger(__name__)

WEEK_ENDS = ("week_ending", "week_end", "week_ended")
WEEKS = ("week", "week_start", "week_starting", "week_of", *WEEK_ENDS)
DATES = (
    "incident_date", "date", "occurrence_date", "date_occurred", "date_occ", "date_of_incident",
    "offense_date", "offence_date", "occurred_on", "occurred", "occ_date", "record_create_date",
    "day", *WEEKS,
)  # fmt: skip
COUNTS = ("count", "counts", "incidents", "incident_count", "crimes", "hate_crimes")
IDS = (
    "incident_id", "incident_number", "full_complaint_id", "complaint_id", "case_number",
    "case_id", "report_number", "record_id", "dr_no", "id",
)  # fmt: skip
LABELS = {
    "state": ("state_abbr", "state", "state_name", "state_code"),
    "region": ("region", "geo"),
    "agency": ("pub_agency_name", "agency_name", "agency", "reporting_agency", "department"),
    "ori": ("ori",),
    "bias": (
        "bias_desc", "bias", "bias_motive_description", "bias_motivation", "most_serious_bias",
        "bias_type",
    ),
    "offence": (
        "offense_name", "offense", "offence", "offense_description", "offence_description",
        "offense_type", "offence_type", "most_serious_ucr", "crime_type",
    ),
}  # fmt: skip
MONTH = r"\d{4}[-/. ]\d\d?|\d\d?[-/. ]\d{4}|[^\W\d]+[-/., ]+(?:\d{4}|\d\d)|\d{4}[-/. ]+[^\W\d]+"

_COMPACT_DAY = r"(?:19|20)\d\d[01]\d[0-3]\d"
#: Among several columns of dates: when it happened, else when it was reported; never the last.
_DATE_HINTS = ("occ|incid|offen|event|crime|commit", "report|rpt|rept|call|record")
_NOT_THE_DATE = "arrest|load|asof|updat|birth|dob|clear|clos|dispos|submi|extract|edit|end|todate"
_ID = r"(?:case|incident|complaint|report|event|occurrence|offen[cs]e|crime|file|rd|cr|dr|ir)"
_ID_NAMES = (rf"{_ID}(?:unique|report)?(?:no|nr|nbr|num|number|id|ref)", "case|ccn|incident|report")
_SAMPLE = 200
#: What tells a column of biases from one of offences that is called so.
_A_BIAS = re.compile(
    r"(?i)\b(?:anti|rac[ei]|ethni|religio|sexual|gender|disab|black|jew|muslim|islam|asian|hispanic"
    r"|gay|lesbian|lgb|transgender)"
)


def date_cells(table: pd.DataFrame, given: str | None, where: str) -> pd.Series:
    """The cells that say when each incident happened."""
    if given:
        return table[require_column(table.columns, [given], where, "`date_column=`")]
    found = find_column(table.columns, DATES)
    year, month, day = (find_column(table.columns, [name]) for name in ("year", "month", "day"))
    if year and month and found in (None, day) and not _is_dated(table[found or month]):
        parts = [table[name].str.strip() for name in (year, month, day) if name]
        return parts[0].str.cat(parts[1:], sep="-").rename(day or month)
    if found and (found != day or not _holds(table[found], r"[^\W\d]+")):
        if sum("date" in plain(name) for name in table.columns) > 1:
            log.info("%s: taking the dates in %r. `date_column=` names another.", where, found)
        return table[found]

    dated = [str(name) for name, cells in table.items() if _is_dated(cells)]
    dated = [name for name in dated if not re.search(_NOT_THE_DATE, plain(name))]
    for hint in _DATE_HINTS:
        if hinted := [name for name in dated if re.search(hint, plain(name))]:
            dated = hinted
            break
    if len(dated) > 1:
        raise InputError(
            f"{where}: both {dated[0]!r} and {dated[1]!r} hold dates. "
            "Name the incident's with `date_column=`."
        )
    found = dated[0] if dated else require_column(table.columns, ["date"], where, "`date_column=`")
    log.info("%s: taking the dates in %r. `date_column=` names another.", where, found)
    return table[found]


def id_column(table: pd.DataFrame, given: str | None, where: str) -> str | None:
    """The column that identifies an incident."""
    if given == "none":
        return None
    if found := _named(table, given, IDS, where, "`id_column=`"):
        return found
    for pattern in _ID_NAMES:
        for name, cells in table.items():
            # A column of codes or kinds has few values; case numbers seldom repeat.
            varied = re.fullmatch(pattern, plain(str(name))) and 3 * cells.nunique() > len(cells)
            if varied and _holds(cells, r"\S*\s?\d[\w\s/#.+-]{0,20}"):
                log.info("%s: taking %r to identify an incident. See `id_column=`.", where, name)
                return str(name)
    return None


def label_columns(table: pd.DataFrame, options: CrimeOptions, where: str) -> dict[str, str]:
    """The column of each label that the file has, except the bias."""
    given = {
        "offence": options.get("offence_column"),
        "agency": options.get("agency_column"),
    }
    found = {
        label: _named(table, given.get(label), usual, where, f"`{label}_column=`")
        for label, usual in LABELS.items()
        if label != "bias"
    }
    return {label: name for label, name in found.items() if name}


def bias_columns(table: pd.DataFrame, given: str | None, where: str) -> tuple[list[str], bool]:
    """The columns of biases, and whether that is sure. A file may have one for each kind."""
    named = _named(table, given, LABELS["bias"], where, "`bias_column=`")
    hinted = [str(name) for name in table.columns if re.search("bias|motiv", plain(name))]
    values = {name: table[name].unique().tolist() for name in hinted if not given}
    telling = [name for name, cells in values.items() if any(map(_A_BIAS.search, cells))]
    if named and (given or named in telling or not telling):
        return [named], True
    worded = [
        name for name, cells in values.items() if name != named and any(map(_is_worded, cells))
    ]
    if found := worded if len(telling) > 1 else telling or worded[:1]:
        log.info("%s: taking the biases in %s. See `bias_column=`.", where, first_few(found))
    return found, False


def count_column(
    table: pd.DataFrame, days: pd.Series, given: str | None, has_id: bool, where: str
) -> str | None:
    """The column of totals, if the rows are not incidents."""
    if found := _named(table, given, COUNTS, where, "`count_column=`"):
        return found
    if has_id:
        return None
    places = table[find_column(table.columns, [*LABELS["state"], *LABELS["region"]]) or []]
    one_place = days if places.ndim > 1 else days[places == places.iloc[0]]
    steps = one_place.dropna().sort_values().diff().dt.days.dropna()
    regular = max(steps.between(*days).mean() for days in ((1, 1), (7, 7), (28, 31)))
    if len(steps) < 8 or steps.min() == 0 or regular < 0.9:
        return None
    # One row for every day or week is a series, and counting its rows would give a flat line.
    numeric = [
        str(name)
        for name, cells in table.items()
        if name != days.name
        and not find_column([str(name)], [*IDS, "year", "month"])
        and not str(name).startswith("column_")
        and (column := Column.of(cells)).is_numeric
        and column.filled > 0.5
    ]
    if len(numeric) > 1:
        require_column(table.columns, COUNTS, where, "`count_column=`")
    if numeric:
        log.info("%s: taking %r for the counts.", where, numeric[0])
    return next(iter(numeric), None)


def _named(
    table: pd.DataFrame, given: str | None, usual: Sequence[str], where: str, option: str
) -> str | None:
    if given:
        return require_column(table.columns, [given], where, option)
    return find_column(table.columns, usual)


def _holds(cells: pd.Series, pattern: str) -> bool:
    return Column.of(cells.head(_SAMPLE)).share(pattern) > 0.8


def _is_dated(cells: pd.Series) -> bool:
    is_day = Column.of(cells.head(_SAMPLE)).kind == "date"
    return is_day or _holds(cells, f"{_COMPACT_DAY}|{MONTH}")


def _is_worded(cell: str) -> bool:
    return cell.strip().lower() not in ("true", "false", *MISSING_VALUES) and bool(
        re.search(r"[^\W\d]{4}", cell)
    )
