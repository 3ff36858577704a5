"""Crime as a series: choose the incidents, count each once, and add them up by period."""

import calendar
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import as_names, given_options
from misinfo_cli.core.wording import strings
from misinfo_cli.hatecrime.crimes import unreported
from misinfo_cli.hatecrime.crimes.incidents import (
    keep,
    label_cells,
    read_file,
    split_labels,
    with_labels,
)
from misinfo_cli.hatecrime.crimes.unreported import Gap
from misinfo_cli.hatecrime.inputs import Data, items, name_of, parse_span, sources
from misinfo_cli.hatecrime.options import CrimeOptions, SeriesOptions
from misinfo_cli.hatecrime.states import state_code
from misinfo_cli.hatecrime.steps import (
    ADJECTIVES,
    DAY,
    WEEK,
    Step,
    check_step,
    last_days,
    period_ends,
    periods,
)

log = logging.getLogger(__name__)

WEEKDAYS = {name: number for number, name in enumerate(
    ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
)}  # fmt: skip

Grouping = Literal["state", "bias", "offence"]

#: More states than this stand for the country.
_STATES_NAMED = 10
#: The share of the rows that may be taken for revisions of an incident's date without a doubt.
_MOST_REVISED = 0.05


@dataclass(frozen=True, eq=False)
class Crimes:
    """The incidents or totals that were chosen, and the days that their files cover."""

    name: str
    rows: pd.DataFrame
    start: pd.Timestamp
    end: pd.Timestamp
    #: `US-MI`, `US-MI+US-OH` or `US`; None if the files do not say.
    region: str | None
    #: The shortest period that the files tell apart, and the column that has it.
    step: Step = "day"
    date_column: str = "date"
    #: Time about which the files say nothing.
    gaps: list[Gap] = field(default_factory=list)
    #: The rows before any bias or offence was chosen. They show when a state was reporting.
    records: pd.DataFrame | None = None
    absent_as_zero: bool = False
    #: What was chosen beside the place and the dates, such as `bias: jewish`.
    filters: str = ""

    @property
    def subject(self) -> str:
        """`recorded incidents in US-MI (bias: jewish)`."""
        place = f" in {self.region}" if self.region else ""
        return f"recorded incidents{place}" + (f" ({self.filters})" if self.filters else "")

    @property
    def weekday(self) -> int | None:
        """The day on which weeks start (0 is Monday), if the files held weekly totals."""
        return self.start.weekday() if self.step == "week" else None

    @property
    def caveats(self) -> list[str]:
        """What a reader of any result should know about the counts."""
        spans = unreported.describe_gaps(self.gaps)
        return (
            [f"No reports from {spans}: that time is left out, not taken for zeros."]
            if spans
            else []
        )

    def weekly(self, week_start: str | int | None = None) -> pd.DataFrame:
        """`week, count, partial, region` for every week. Incidents' weeks start on Sunday."""
        return self.table("week", week_start)

    def table(
        self, step: Step = "week", week_start: str | int | None = None, by: Grouping | None = None
    ) -> pd.DataFrame:
        """The period, `count, partial, region`, and any bias or offence that it is split `by`.

        An unknown count is empty or, by state, has no row.
        """
        if by:
            parts = self.split(by).items()
            tables = {name: part.table(step, week_start) for name, part in parts}
            if by == "state":
                return pd.concat(tables.values()).dropna(subset="count").reset_index(drop=True)
            named = [table.assign(**{by: name}) for name, table in tables.items()]
            return pd.concat(named, ignore_index=True)
        starts = self._periods(step, week_start)
        ends, days = period_ends(starts, step), self.rows["date"].to_numpy("datetime64[D]")
        places = ends.searchsorted(days, "right")
        counts = np.bincount(places, self.rows["count"].fillna(0).to_numpy(), len(starts))
        partial = (starts < self.start) | (ends > (self.end + DAY).to_datetime64())
        if "partial" in self.rows:
            partial[places[self.rows["partial"].to_numpy(bool)]] = True
        values = pd.Series(counts).mask(unreported.touched(self.gaps, starts, ends))
        if np.array_equal(counts, counts.round()):
            values = values.astype("Int64" if self.gaps else int)
        table = {step: starts, "count": values, "partial": partial, "region": self.region or ""}
        return pd.DataFrame(table)

    def counts(
        self, step: Step = "week", week_start: str | int | None = None, *, partial: bool = False
    ) -> pd.Series:
        """Counts by period, NaN where unknown. Part-periods are left out, unless `partial`."""
        table = self.table(step, week_start).set_index(step)
        counts = table["count"].astype(float).mask(table["partial"] & (not partial))
        if counts.isna().all():
            raise InputError(f"{self.name} has no whole {step} of counts.")
        return counts.loc[counts.first_valid_index() : counts.last_valid_index()]

    def split(self, by: Grouping) -> dict[str, Crimes]:
        """The crimes of each state (by its region's code), or of each bias or offence."""
        if by == "state":
            return self._by_state()
        cells = label_cells(self.rows, by, self.name)
        labels = cells.map({cell: split_labels(cell) for cell in cells.unique()})
        groups = self.rows.assign(**{by: labels}).explode(by).groupby(by)
        commonest = groups["count"].sum().sort_values(ascending=False, kind="stable").index
        return {name: replace(self, rows=groups.get_group(name)) for name in commonest}

    def _by_state(self) -> dict[str, Crimes]:
        records = self.rows if self.records is None else self.records
        column = next((name for name in ("state", "region") if name in records), None)
        if not column or records[column].fillna("").str.fullmatch(r"US|.*\+.*|").all():
            raise InputError(
                f"{self.name} does not tell the states apart. Give the incidents, or a table with "
                "a `region` column, as `crimes --by state` writes."
            )
        parts, others, chosen = {}, [], dict(list(self.rows.groupby(column)))
        for name, own in records.groupby(column):
            if column == "state" and not state_code(str(name)):
                others.append(str(name) or "none")
                continue
            code = state_code(str(name))
            region = f"US-{code}" if code else str(name)
            if "partial" in own:
                gaps = unreported.lacking(own, self.step, self.start, self.end, self.absent_as_zero)
            else:
                gaps = unreported.empty_years(own["date"], self.start, self.end, of_state=True)
            rows = chosen.get(name, self.rows[:0])
            parts[region] = replace(self, rows=rows, region=region, gaps=gaps, records=own)
        if others:
            log.info("Left out the rows whose state is %s.", ", ".join(others))
        if not parts:
            raise InputError(
                f"{self.name} names no US state. Call a column of other places `region`."
            )
        return parts

    def _periods(self, step: Step, week_start: str | int | None) -> pd.DatetimeIndex:
        check_step(step)
        if self.step == "month" and step != "month":
            raise InputError(
                f"{self.name}: {self.date_column!r} gives only the month, and {ADJECTIVES[step]} "
                "counts need the day. Give `step='month'`, or another column with `date_column=`."
            )
        if self.step == "week" and step != "week":
            raise InputError(f"{self.name} is counted in weeks, not {step}s. Give the incidents.")
        if isinstance(week_start, str) and week_start.lower() not in WEEKDAYS:
            raise InputError(f"{week_start!r} is not a day of the week, such as monday.")
        weekday = WEEKDAYS[week_start.lower()] if isinstance(week_start, str) else week_start
        if None not in (weekday, self.weekday) and weekday != self.weekday:
            raise InputError(
                f"{self.name} is already counted in weeks that start on {self.start.day_name()}. "
                "Leave out `week_start=`, or give the incidents."
            )
        weekday = next(day for day in (weekday, self.weekday, calendar.SUNDAY) if day is not None)
        return periods(self.start, self.end, step, weekday)


type CrimeData = Crimes | Data


def as_crimes(crimes: CrimeData) -> Crimes:
    """Crimes that were read, or a path or table to read them from."""
    return crimes if isinstance(crimes, Crimes) else read_crimes(crimes)


def read_crimes(inputs: Data, **options: Unpack[CrimeOptions]) -> Crimes:
    """The crimes in the FBI's files, a city's, or a table of daily, weekly or monthly totals.

    The keywords are the command's options.
    """
    options = given_options(options, CrimeOptions)
    absent_as_zero = options.get("absent_as_zero", False)
    wanted = {
        "agency": strings(options.get("agency", ())),
        "bias": strings(options.get("bias", ())),
        "offence": strings(options.get("offence", ())),
    }
    name = name_of(inputs)
    files = [
        read_file(source, options)
        for source in sources(items(inputs), "count", options.get("sheet"))
    ]
    if len({(file.step, "partial" in file.rows) for file in files}) > 1:
        kinds = sorted({_kind(file.step, "partial" in file.rows) for file in files})
        raise InputError(f"{name}: {kinds[0]} can't be added to {kinds[1]}. Give one kind.")
    rows = pd.concat([file.rows.assign(file=n) for n, file in enumerate(files)], ignore_index=True)
    step, are_totals = files[0].step, "partial" in rows
    rows = keep(rows, rows["date"].notna(), "without a date")
    if "id" in rows:
        rows = rows.assign(id=_incident_keys(rows, name))
    if "id" in rows and len(files) > 1:
        # Past years get revised, so the date and the labels are those in the last file given.
        latest = rows.groupby("id")["file"].transform("max").fillna(rows["file"])
        rows = keep(rows, rows["file"] == latest, "that a later file lists again")

    if not are_totals:
        rows = keep(rows, ~unreported.strays(rows["date"]), "dated far from all the others")
    covered = rows["date"]
    rows = _in_states(rows, as_names(options.get("state")), name)
    if agencies := wanted["agency"]:
        rows = keep(rows, with_labels(rows, "agency", agencies, name), "of another agency")
    region = _region(rows)
    if len(rows) < len(covered):
        # A state that joined late has no zeros before it joined.
        years = rows["date"].min().year, rows["date"].max().year
        covered = covered[covered.dt.year.between(*years)]
        if are_totals and step != "day":
            covered = rows["date"]
    start, end = _span(covered, options, step, name)
    records = rows = keep(rows, rows["date"].between(start, end), "outside the dates")

    if not are_totals:
        gaps = unreported.empty_years(rows["date"], start, end, of_state=False)
    else:
        if step != "day" and not absent_as_zero:
            unreported.require_unbroken(rows, step, start, end, name)
        records = rows = unreported.once_a_period(rows, step, name)
        gaps = unreported.lacking(rows, step, start, end, absent_as_zero)
    if "dismissed" in rows:
        rows = keep(rows, ~rows["dismissed"].eq(True), "marked as unfounded or without bias")
    for column in filter(wanted.get, ("bias", "offence")):
        rows = keep(rows, with_labels(rows, column, wanted[column], name), f"of another {column}")
    filters = "; ".join(f"{key}: {', '.join(texts)}" for key, texts in wanted.items() if texts)
    crimes = Crimes(
        name, rows if are_totals else _once_an_incident(rows), start, end, region, step,
        files[0].date_column, gaps, records, absent_as_zero, filters,
    )  # fmt: skip
    fix = " If it had no incident, give `absent_as_zero=True`."
    for caveat in crimes.caveats:
        log.warning(caveat + fix if are_totals and step == "day" else caveat)
    return crimes


def _kind(step: Step, are_totals: bool) -> str:
    return f"{ADJECTIVES[step]} totals" if are_totals else f"incidents by the {step}"


def _in_states(rows: pd.DataFrame, states: Sequence[str], name: str) -> pd.DataFrame:
    if not (wanted := [state_code(text) or text for text in states]):
        return rows
    present = set(rows["state"].dropna().unique()) - {""} if "state" in rows else set()
    if not present:
        if len(wanted) > 1 or not state_code(wanted[0]):
            raise InputError(f"{name} has no state column to find {', '.join(states)} in.")
        log.info("%s has no state column, so all of it is taken to be from %s.", name, wanted[0])
        return rows.assign(state=wanted[0])
    if absent := sorted(set(wanted) - present):
        listed = ", ".join(sorted(present)[:60])
        raise InputError(f"{name} has no incident in {', '.join(absent)} (it has: {listed}).")
    return keep(rows, rows["state"].isin(wanted), "from other states")


def _region(rows: pd.DataFrame) -> str | None:
    cells = rows["state"].dropna().unique() if "state" in rows else []
    parts = {part for cell in cells for part in cell.split("+")}
    codes = sorted(f"US-{part}" for part in parts if state_code(part))
    return "US" if "US" in parts or codes[_STATES_NAMED:] else "+".join(codes) or None


def _span(
    days: pd.Series, options: SeriesOptions, step: Step, name: str
) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The days that count. Beyond its records a file says nothing, which is not zero."""
    starts = pd.DatetimeIndex(days.unique()).sort_values()
    ends = pd.DatetimeIndex(last_days(starts, step))
    first, last = starts[0], ends[-1]
    start, end = parse_span(options.get("start"), options.get("end"), options.get("date_order"))
    start, end = start or first, end or last
    inside = (ends >= start) & (starts <= end)
    if not inside.any():
        raise InputError(
            f"{name} runs from {first:%Y-%m-%d} to {last:%Y-%m-%d} and has nothing between "
            "`start=` and `end=`."
        )
    if step != "day":
        return starts[inside][0], ends[inside][-1]
    # The first incident comes some days after the records start: no more than between any two.
    slack = min(starts.to_series().diff().fillna(WEEK).max(), 31 * DAY)
    if start < first - slack:
        log.warning("%s starts on %s, so earlier weeks are left out.", name, first.date())
        start = first
    if end > last + slack:
        log.warning("%s ends on %s, so later weeks are left out.", name, last.date())
        end = last
    return start, end


def _incident_keys(rows: pd.DataFrame, name: str) -> pd.Series:
    """The ids, made to differ for different incidents that were given the same number."""
    ids = rows["id"]
    if not ids.dropna().duplicated().any():
        return ids
    # Each agency numbers its own cases. Its code outlasts a change of its name.
    for column in ("state", "ori" if "ori" in rows and rows["ori"].notna().all() else "agency"):
        if column in rows and rows[column].notna().all():
            ids = ids + "\0" + rows[column].str.casefold()
    repeats = ids.notna() & ids.duplicated()
    moved = repeats & (rows["date"] != rows["date"].groupby(ids).transform("first"))
    # A revision moves a few incidents to another day, and not most of them.
    if moved.sum() > max(2, repeats.sum() / 2) and moved.mean() > _MOST_REVISED:
        log.info("%s: most repeated ids are on other days, so an id counts once a day.", name)
        return ids + "\0" + rows["date"].astype("str")
    return ids


def _once_an_incident(rows: pd.DataFrame) -> pd.DataFrame:
    if "id" not in rows:
        log.info("No column identifies an incident, so every row counts. See `id_column=`.")
        return rows
    return keep(rows, ~(rows["id"].notna() & rows["id"].duplicated()), "repeating an incident's id")
