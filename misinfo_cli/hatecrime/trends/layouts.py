"""Take a table of searches apart, whether it has a column for each term or a row for each value."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.missing import MISSING_VALUES
from misinfo_cli.hatecrime.states import state_code
from misinfo_cli.hatecrime.trends import regions
from misinfo_cli.hatecrime.trends.pulls import OWN_UNITS, term_key
from misinfo_cli.io.tables.columns import find_column, plain
from misinfo_cli.io.tables.parts import SHEET
from misinfo_cli.io.tables.profile import Column

log = logging.getLogger(__name__)

WEEK_ENDS = ("week_end", "week_ending")
_WEEK_STARTS = ("week_start", "week_starting", "week_of")
DATES = (*_WEEK_STARTS, *WEEK_ENDS, "date", "week", "timestamp", "time", "day", "month")
#: The website's older layout heads a column `term: (Region)`; the newer has only the term.
HEADING = re.compile(r"(.*\S)\s*[:：]\s*[(（](.+)[)）]")

_CALENDAR = (*_WEEK_STARTS, *WEEK_ENDS, "week", "month", "year")
_TERMS = (
    "term", "keyword", "query", "search_term", "article", "page", "claim", "topic", "series",
    "variable", "name",
)  # fmt: skip
_VALUES = ("value", "hits", "views", "interest", "count", "searches", "score", "pageviews")
_PLACES = ("geo", "region", "state", "geo_code", "location")
#: What gtrendsR and Wikipedia say beside a value, with the cells that mean "no restriction".
_QUALIFIERS = {
    "gprop": ("", "web"),
    "category": ("", "0"),
    "project": (),
    "access": (),
    "agent": (),
}


@dataclass(frozen=True, eq=False)
class Part:
    """Rows that share a region and a scale. The index is their line in the file."""

    dates: pd.Series
    #: A column for each term.
    values: pd.DataFrame
    partial: pd.Series | None
    geo: str | None = None
    #: Where the table says what it counts.
    measure: str | None = None
    #: Parts with the same period were asked for together, and make one pull.
    period: str = ""
    #: Whether a day without a row is a zero, as it is in Wikipedia's page views.
    omits_zeros: bool = False


def parts(table: pd.DataFrame, where: str) -> Iterator[Part]:
    """The table by region, by period and, if it is long, by term."""
    dated = find_column(table.columns, DATES) or table.columns[0]
    if SHEET in table:
        for sheets in _like_sheets(table):
            yield from parts(sheets, where)
        return
    # A comparison of periods has its column of dates again before each.
    again = [name for name in table.columns if re.fullmatch(rf"{re.escape(dated)}_\d+", name)]
    places = [table.columns.get_loc(name) for name in again]
    for first, after in zip([0, *places], [*places, None], strict=True):
        side = table.iloc[:, first:after]
        side = side[(side != "").any(axis=1)] if again else side
        for geo, rows in _by_region(side, dated):
            yield from _by_term(rows, side.columns[0] if first else dated, geo, str(first), where)


def _like_sheets(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The sheets that have the same terms, together. If all are named for states, each is one's."""
    sheets = table.pop(SHEET)
    if not find_column(table.columns, _PLACES) and all(map(state_code, sheets.unique())):
        table = table.assign(geo="US-" + sheets.map(state_code))
    filled = (table != "").groupby(sheets.array, sort=False).any()
    for _, same in filled.groupby(list(filled.columns), sort=False):
        yield table.loc[sheets.isin(same.index), same.iloc[0]]


def _by_region(table: pd.DataFrame, dated: str) -> Iterator[tuple[str | None, pd.DataFrame]]:
    column = find_column(table.columns, _PLACES)
    if column in (None, dated) or not table[column].str.contains(r"^\s*$|[^\W\d]{2}").all():
        yield None, table
        return
    rest, names = table.drop(columns=column), table[column].str.strip()
    # `crimes` names several states, or none, in one cell.
    named = [name for name in names.unique() if name and "+" not in name]
    codes = names.map(dict(zip(named, regions.parse_column(named), strict=True)))
    for code, rows in rest.groupby(codes.fillna("").to_numpy(), sort=False):
        yield str(code) or None, rows


def _by_term(
    table: pd.DataFrame, dated: str, geo: str | None, period: str, where: str
) -> Iterator[Part]:
    flags = find_column(table.columns, ["isPartial", "partial"])
    others = [name for name in table.columns if name not in (dated, flags)]
    if not (long := _long_columns(table[others], where)):
        terms = table[_term_columns(table[others], where)]
        yield Part(table[dated], terms, table[flags] if flags else None, geo, period=period)
        return
    term, value = long
    keys = [name for name in others if plain(name) in ("time", *_QUALIFIERS)]
    spelled = table[term].map({text: term_key(text) for text in table[term].unique()})
    for (key, *cells), rows in table.groupby([spelled, *keys], sort=False):
        name = rows[term].iloc[0]
        if not key or len(rows) < 2:
            cause = f"{name!r} has only this row" if key else f"{term!r} is empty"
            raise InputError(f"{where}, line {rows.index[0]}: {cause}. Correct or remove the row.")
        said = {plain(each): str(cell).strip() for each, cell in zip(keys, cells, strict=True)}
        asked, dates, measure = said.pop("time", period), rows[dated], None
        limits = [cell for each, cell in said.items() if cell not in _QUALIFIERS[each]]
        if "project" in said:
            # Wikipedia writes `Flat_Earth` on `2020013100`.
            name, dates = (
                str(name).replace("_", " "),
                dates.str.replace(r"^(\d{4})(\d\d)(\d\d)00$", r"\1-\2-\3", regex=True),
            )
            measure = f"{OWN_UNITS}: {' '.join(limits)}"
        elif "gprop" in said:
            measure = " ".join(f"category {cell}" if cell.isdecimal() else cell for cell in limits)
        values = rows[value].to_frame(str(name).strip())
        yield Part(
            dates, values, rows[flags] if flags else None, geo, measure, asked, "project" in said
        )


def _long_columns(table: pd.DataFrame, where: str) -> tuple[str, str] | None:
    """The columns of terms and of values, if the table has a row for each value."""
    term = find_column(table.columns, _TERMS)
    value = find_column(table.columns, _VALUES)
    if not term:
        return None
    # A column of numbers that is called `topic` is a term's. The term `1984` has company.
    is_long = value and (
        find_column(table.columns, list(_QUALIFIERS))
        or (table.shape[1] == 2 and plain(term) == "term")
    )
    names = Column(term, table)
    if (names.is_numeric or not names.values) and not is_long:
        return None
    numeric = [
        str(name) for name, cells in table.items() if name != term and _is_term(str(name), cells)
    ]
    if not value and len(numeric) > 1:
        raise InputError(
            f"{where} has terms in {term!r}, and numbers in both {numeric[0]!r} and "
            f"{numeric[1]!r}. Call the one to use 'value'."
        )
    value = value or next(iter(numeric), None)
    return (term, value) if value else None


def _term_columns(table: pd.DataFrame, where: str) -> list[str]:
    if "share" in table and "share_low" in table and "share_high" in table:
        return ["share"]  # the others of an estimate's table describe it
    terms = [str(name) for name, cells in table.items() if _is_term(str(name), cells)]
    for name in table.columns.difference(terms, sort=False):
        log.info("%s: left out the column %r, which is not a term.", where, name)
    if not terms:
        raise InputError(f"{where} has dates but no term. Give it one named column a term.")
    return terms


def _is_term(name: str, cells: pd.Series) -> bool:
    """False for row numbers, further calendar columns and remarks."""
    if re.fullmatch(r"column_\d+|Unnamed: \d+", name) or find_column([name], _CALENDAR):
        return False
    values = [value for value in Column.of(cells).values if value.lower() not in MISSING_VALUES]
    has_numbers = not values or any(re.match(r"\W*\d", value) for value in values)
    return has_numbers or bool(HEADING.fullmatch(name))
