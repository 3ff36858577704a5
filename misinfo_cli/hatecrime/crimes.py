"""Crime as a series: choose the incidents, count each once, and add them up by week."""

import calendar
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.incidents import (
    Columns,
    Selection,
    read_rows,
    split_labels,
    with_labels,
)
from misinfo_cli.hatecrime.trends.regions import state_code
from misinfo_cli.io.sources import PathLike
from misinfo_cli.io.unpacking import find_sources

log = logging.getLogger(__name__)

WEEKDAYS = {name: number for number, name in enumerate(
    ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
)}  # fmt: skip
WEEK = pd.Timedelta(days=7)

_LAST_DAY = pd.Timedelta(days=6)
#: More states than this stand for the country.
_STATES_NAMED = 10
_SHORTEST_SILENCE = 4
_SILENCE_CHANCE = 0.005


@dataclass(frozen=True, eq=False)
class Crimes:
    """The incidents or totals that were chosen, and the days that their files cover."""

    name: str
    rows: pd.DataFrame
    start: pd.Timestamp
    end: pd.Timestamp
    #: `US-MI`, `US-MI+US-OH` or `US`; None if the files do not say.
    region: str | None

    @property
    def weekday(self) -> int | None:
        """The day on which weeks start (0 is Monday), if the files held weekly totals."""
        return self.start.weekday() if "partial" in self.rows else None

    def weekly(self, week_start: str | int | None = None) -> pd.DataFrame:
        """`week, count, partial, region` for every week. Incidents' weeks start on Sunday."""
        weekday = WEEKDAYS[week_start] if isinstance(week_start, str) else week_start
        if None not in (weekday, self.weekday) and weekday != self.weekday:
            raise InputError(
                f"{self.name} is already counted in weeks that start on {self.start.day_name()}. "
                "Leave out --week-start, or give the incidents."
            )
        weekday = next(day for day in (weekday, self.weekday, calendar.SUNDAY) if day is not None)
        first = self.start - pd.Timedelta(days=(self.start.weekday() - weekday) % 7)
        weeks = pd.date_range(first, self.end, freq=WEEK, unit="s")
        places = ((self.rows["date"] - first) // WEEK).to_numpy()
        counts = np.bincount(places, self.rows["count"].to_numpy(), len(weeks))
        partial = (weeks < self.start) | (weeks + _LAST_DAY > self.end)
        if "partial" in self.rows:
            partial[places[self.rows["partial"].to_numpy(bool)]] = True
        whole = np.array_equal(counts, counts.round())
        table = {"week": weeks, "count": counts.astype(int) if whole else counts}
        return pd.DataFrame(table | {"partial": partial, "region": self.region or ""})

    def by_offence(self, weeks: pd.Series) -> pd.DataFrame:
        """Counts in `weeks`, a column for each offence, the commonest first; none if unknown."""
        rows = self.rows.assign(week=(self.rows["date"] - weeks.iloc[0]) // WEEK)
        cells = rows["offence"].fillna("") if "offence" in rows else pd.Series("", rows.index)
        rows["offence"] = cells.map({cell: split_labels(cell) for cell in cells.unique()})
        totals = rows.explode("offence").groupby(["week", "offence"])["count"].sum()
        table = totals.unstack(fill_value=0).reindex(range(len(weeks)), fill_value=0)
        sums = table.sum().sort_values(ascending=False, kind="stable")
        return table[sums.index[sums > 0]].set_axis(pd.Index(weeks))


def read_crimes(
    inputs: Sequence[PathLike], selection: Selection | None = None, columns: Columns | None = None
) -> Crimes:
    """The crimes in the FBI's files, a city's, or a table of daily or weekly totals."""
    selection, name = selection or Selection(), ", ".join(map(str, inputs))
    files = [read_rows(source, columns or Columns()) for source in find_sources(inputs)]
    if len({"partial" in rows for rows in files}) > 1:
        raise InputError(f"{name}: weekly totals can't be added to incidents. Give one kind.")
    rows = pd.concat(files, ignore_index=True)
    rows = _keep(rows, rows["date"].notna(), "without a date")
    if "id" in rows:
        # Past years get revised, so the date and the labels are those in the last file given.
        file = pd.Series(np.repeat(range(len(files)), [len(rows) for rows in files]))[rows.index]
        latest = file.groupby(rows["id"]).transform("max").fillna(file)
        rows = _keep(rows, file == latest, "that a later file lists again")

    covered = rows["date"]
    rows, region = _in_states(rows, selection.states, name)
    # A state that joined late has no zeros before it joined.
    covered = covered[covered.dt.year.between(*rows["date"].dt.year.agg(["min", "max"]))]
    start, end = _span(covered, selection, "partial" in rows, name)
    rows = _keep(rows, rows["date"].between(start, end), "outside the dates")
    for column, wanted in (("bias", selection.biases), ("offence", selection.offences)):
        if wanted:
            rows = _keep(rows, with_labels(rows, column, wanted, name), f"of another {column}")
    rows = _once_a_week(rows, name) if "partial" in rows else _once_an_incident(rows)
    return Crimes(name, rows, start, end, region)


def describe_span(weeks: pd.Index) -> str:
    """The first day of the first week and the last day of the last."""
    return f"{weeks[0]:%Y-%m-%d} to {weeks[-1] + _LAST_DAY:%Y-%m-%d}"


def describe_counts(counts: pd.Series) -> str:
    """The paper's Table 1."""
    if len(counts) == 1:
        return f"{counts.sum():,.0f} incidents in one week ({describe_span(counts.index)})."
    return (
        f"{counts.sum():,.0f} incidents in {len(counts):,} weeks ({describe_span(counts.index)}): "
        f"mean {counts.mean():.2f}, SD {counts.std():.2f}, from {counts.min():g} to "
        f"{counts.max():g} a week."
    )


def silences(counts: pd.Series) -> list[pd.Index]:
    """The weeks of each run of zeros that chance hardly explains.

    A run is set against the share of empty weeks around it, which allows for rare crime.
    """
    empty = counts.to_numpy() == 0
    edges = np.flatnonzero(np.diff(empty, prepend=False, append=False))
    runs = []
    for first, after in edges.reshape(-1, 2):
        around = np.r_[empty[max(0, first - 52) : first], empty[after : after + 52]]
        zeros, others = around.sum() + 1, len(around) - around.sum() + 1
        length = after - first
        # Beta-binomial, since the share is itself uncertain.
        chance = np.prod((zeros + np.arange(length)) / (zeros + others + np.arange(length)))
        if length >= _SHORTEST_SILENCE and len(empty) * chance < _SILENCE_CHANCE:
            runs.append(counts.index[first:after])
    return runs


def point_out_silences(counts: pd.Series) -> str:
    """Warn of the runs of zeros that look like missing reports, and return the warning."""
    runs = silences(counts)
    if not runs:
        return ""
    spans = [f"{describe_span(weeks)} ({len(weeks)} weeks)" for weeks in runs]
    listed = ", ".join(spans[:5]) + (f" and {len(spans) - 5} more" if spans[5:] else "")
    message = (
        f"No incident from {listed}. That looks like an agency not reporting; "
        "--from and --to choose a span without it."
    )
    log.warning(message)
    return message


def _keep(rows: pd.DataFrame, kept: pd.Series, reason: str) -> pd.DataFrame:
    if dropped := len(rows) - int(kept.sum()):
        log.info("Left out %s %s %s.", f"{dropped:,}", "row" if dropped == 1 else "rows", reason)
    return rows[kept]


def _in_states(
    rows: pd.DataFrame, states: Sequence[str], name: str
) -> tuple[pd.DataFrame, str | None]:
    held = rows["state"].fillna("") if "state" in rows else pd.Series("", rows.index)
    wanted = [state_code(text) or text for text in states]
    if wanted and not (held != "").any():
        if len(wanted) > 1 or not state_code(wanted[0]):
            raise InputError(f"{name} has no state column to find {', '.join(states)} in.")
        log.info("%s has no state column, so all of it is taken to be from %s.", name, wanted[0])
        return rows, f"US-{wanted[0]}"
    if absent := sorted(set(wanted) - set(held.unique())):
        present = sorted(set(held.unique()) - {""})
        listed = ", ".join(present[:60])
        raise InputError(f"{name} has no incident in {', '.join(absent)} (it has: {listed}).")
    if wanted:
        rows = _keep(rows, held.isin(wanted), "from other states")
    parts = {part for cell in held[rows.index].unique() for part in cell.split("+")}
    codes = sorted(f"US-{part}" for part in parts if state_code(part))
    return rows, "US" if "US" in parts or codes[_STATES_NAMED:] else "+".join(codes) or None


def _span(
    days: pd.Series, selection: Selection, weekly: bool, name: str
) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The days that count. Beyond its records a file says nothing, which is not zero."""
    first, last = days.min(), days.max()
    start, end = pd.Timestamp(selection.start or first), pd.Timestamp(selection.end or last)
    if selection.start and selection.end and start > end:
        raise InputError(f"--from {selection.start} is after --to {selection.end}.")
    inside = days[days.between(start - _LAST_DAY if weekly else start, end)]
    if inside.empty:
        raise InputError(
            f"{name} runs from {first:%Y-%m-%d} to {last:%Y-%m-%d} and has nothing between "
            "--from and --to."
        )
    if weekly:
        return inside.min(), inside.max() + _LAST_DAY
    # The first incident comes some days after the records start: no more than between any two.
    gaps = days.drop_duplicates().sort_values().diff().fillna(WEEK)
    slack = min(gaps.max(), pd.Timedelta(days=31))
    if start < first - slack:
        log.warning("%s starts on %s, so earlier weeks are left out.", name, first.date())
        start = first
    if end > last + slack:
        log.warning("%s ends on %s, so later weeks are left out.", name, last.date())
        end = last
    return start, end


def _once_an_incident(rows: pd.DataFrame) -> pd.DataFrame:
    if "id" not in rows:
        if (rows["count"] == 1).all():
            log.info("No column identifies an incident, so every row counts. See --id-column.")
        return rows
    repeated = rows["id"].notna() & rows["id"].duplicated()
    return _keep(rows, ~repeated, "repeating an incident's id")


def _once_a_week(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    rows = _keep(rows, ~rows.duplicated(), "repeating a week")
    if rows["date"].dt.day_of_week.nunique() > 1:
        raise InputError(f"{name}: the tables' weeks start on different days.")
    if (twice := rows.drop(columns=["count", "partial"]).duplicated()).any():
        week = rows["date"][twice].iloc[0]
        raise InputError(f"{name} has two counts for the week of {week:%Y-%m-%d}. Keep one.")
    weeks = pd.date_range(rows["date"].min(), rows["date"].max(), freq=WEEK)
    if len(absent := weeks.difference(pd.DatetimeIndex(rows["date"]))):
        raise InputError(
            f"{name} lacks {len(absent)} week(s), first {absent[0]:%Y-%m-%d}. Add each, with 0 if "
            "it had no incident, or choose a span without them with --from and --to."
        )
    return rows
