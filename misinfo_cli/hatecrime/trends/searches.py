"""The table of searches, derived from stores and files."""

import calendar
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import given_options
from misinfo_cli.core.wording import first_few, strings
from misinfo_cli.hatecrime.inputs import Data, Item, items, name_of, parse_span
from misinfo_cli.hatecrime.options import SeriesOptions
from misinfo_cli.hatecrime.steps import (
    ADJECTIVES,
    Step,
    check_step,
    last_days,
    period_starts,
    periods,
    step_of,
)
from misinfo_cli.hatecrime.trends import pulls
from misinfo_cli.hatecrime.trends.pulls import Named, Pull, Timeline, term_key
from misinfo_cli.hatecrime.trends.regions import UNKNOWN, parse_geo, parse_geos
from misinfo_cli.hatecrime.trends.series import term_series
from misinfo_cli.hatecrime.trends.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Searches:
    """One region's searches."""

    #: A row for every period, by its first day, and a column for each term; NaN where unknown.
    table: pd.DataFrame
    #: Such as `US-MI` or `US`; None if nothing named it.
    geo: str | None


type SearchData = Searches | Data


class NoSearchesError(InputError):
    """A region has nothing to show, though another may."""


def as_searches(searches: SearchData, step: Step, near: str | None) -> Searches:
    """Searches that were read, or a path or table to read them from."""
    if isinstance(searches, Searches):
        return searches
    return read_searches(searches, step=step, prefer=near)


def read_searches(
    inputs: Data,
    *,
    geo: str | None = None,
    terms: Sequence[str] | str = (),
    step: Step = "week",
    prefer: str | None = None,
    **options: Unpack[SeriesOptions],
) -> Searches:
    """The searches in stores, the website's downloads, tables or `-`.

    `geo` picks one of several regions, and is the region of a file that names none. Without it,
    `prefer` is picked if it is there. `start` and `end` keep the periods that touch that span.
    """
    geo, where = parse_geo(geo) if geo else None, name_of(inputs)
    origins = _origins(items(inputs), geo, options)
    present = {line.geo for _, held in origins for pull in held for line in pull.timelines}
    if not geo and prefer in present and len(present - {UNKNOWN}) > 1:
        log.info("Taking the searches from %s, where the crimes are from.", prefer)
        geo = prefer
    timelines = [named for origin, held in origins for named in in_region(held, geo, origin)]
    return derive(
        _of_terms(timelines, terms, where), where, step, options.get("start"), options.get("end")
    )


def read_regional_searches(
    inputs: Data,
    *,
    geo: Sequence[str] | str | None = None,
    terms: Sequence[str] | str = (),
    step: Step = "week",
    **options: Unpack[SeriesOptions],
) -> dict[str, Searches]:
    """The searches of each region that the inputs have, or of those among `geo`."""
    wanted, where, by_region = parse_geos(geo), name_of(inputs), defaultdict(list)
    # Among other states, a download for "Georgia" is not the country's.
    origins = _origins(items(inputs), None, options, among_states=True)
    held = [named for origin, each in origins for named in in_region(each, None, origin)]
    for name, line in _of_terms(held, terms, where):
        if line.geo in wanted or not wanted:
            by_region[line.geo].append((name, line))
    found, errors, start, end = {}, {}, options.get("start"), options.get("end")
    for region, timelines in sorted(by_region.items()):
        try:
            found[region] = derive(timelines, f"{where} ({region})", step, start, end, quiet=True)
        except NoSearchesError as error:
            errors[region] = error
    if not found:
        raise next(
            iter(errors.values()), InputError(f"{where} has no searches from those regions.")
        )
    if errors:
        log.warning("No %s searches in %s.", ADJECTIVES[step], first_few(list(errors), 12))
    return found


def in_region(held: Sequence[Pull], geo: str | None, where: str) -> list[Named]:
    """The timelines of `geo`, or all of them. Those of no known region do if there is no other."""
    named = [(pull.id, timeline) for pull in held for timeline in pull.timelines]
    present = sorted({timeline.geo for _, timeline in named})
    if geo is None or not present:
        return named
    if present == [UNKNOWN]:
        return [(name, replace(line, geo=geo)) for name, line in named]
    if geo not in present:
        raise InputError(f"{where} has searches from {first_few(present, 12)}, not from {geo}.")
    return [(name, timeline) for name, timeline in named if timeline.geo == geo]


def derive(
    timelines: Sequence[Named],
    where: str,
    step: Step = "week",
    start: date | str | None = None,
    end: date | str | None = None,
    *,
    quiet: bool = False,
) -> Searches:
    """One series a term. `quiet` leaves out the notes that every region of a panel would repeat."""
    check_step(step)
    first, last = (np.datetime64(day, "D") if day else None for day in parse_span(start, end))
    geo, weekday = _only_region(timelines, where), first_weekday(timelines)
    if first is not None:
        first = period_starts(np.array([first]), step, weekday)[0]

    columns: dict[str, pd.Series] = {}
    left_out = defaultdict(list)
    for group in _by_term(timelines).values():
        columns |= (found := term_series(group, step, weekday, (first, last)))
        if not found:
            left_out[_why_none([line for _, line in group], step)].append(group[0][1].term)
    reasons = [f"{reason}: {first_few(terms, 20)}." for reason, terms in left_out.items()]
    if not columns:
        raise NoSearchesError(f"{where} has no {ADJECTIVES[step]} searches. {' '.join(reasons)}")
    if not quiet:
        for reason in reasons:
            log.warning("Left out. %s", reason)
        if partial := sum(int(timeline.partial.sum()) for _, timeline in timelines):
            log.info("Left out %d partial point(s) at the ends of pulls.", partial)

    table = pd.concat(columns, axis=1, sort=True).loc[first:last]  # type: ignore[misc]
    if table.empty:
        span = f"from {start or 'the start'} to {end or 'now'}"
        raise NoSearchesError(f"{where} has no searches {span}.")
    every = periods(table.index[0], table.index[-1], step, weekday)
    return Searches(table.reindex(every), None if geo == UNKNOWN else geo)


def first_weekday(timelines: Iterable[Named]) -> int:
    """The day on which all the weekly timelines start their weeks; Sunday if there are none."""
    names = {
        line.dates[0].item().weekday(): name
        for name, line in timelines
        if line.step == "week" and len(line.dates)
    }
    if len(names) > 1:
        starts = [f"on {calendar.day_name[day]} in {name}" for day, name in names.items()]
        raise InputError(f"Weeks start {starts[0]} but {starts[1]}, so the two can't be joined.")
    return next(iter(names), calendar.SUNDAY)


def require_fresh(searches: Searches, max_age: int) -> None:
    """Fail if any term's last period ended more than `max_age` days ago."""
    today, stale = np.datetime64(pulls.now().date()), []
    ends = last_days(searches.table.index, step_of(searches.table.index))
    for term, column in searches.table.items():
        known = ends[column.notna()]
        if not len(known):
            stale.append(str(term))
        elif (today - known[-1]).astype(int) > max_age:
            stale.append(f"{term} ({known[-1]})")
    if stale:
        raise InputError(
            f"Stale: the data ended over {max_age} days ago for {', '.join(stale)}. "
            "Run `trends fetch`."
        )


def _origins(
    inputs: list[Item],
    geo: str | None,
    options: SeriesOptions,
    among_states: bool = False,
) -> list[tuple[str, list[Pull]]]:
    """The pulls of each store and of each file."""
    origins, files, options = [], [], given_options(options, SeriesOptions)
    for item in inputs:
        if not isinstance(item, pd.Series | pd.DataFrame) and (store := Store(Path(item))).exists():
            origins.append((str(item), store.pulls()))
        else:
            files.append(item)
    if files:
        from misinfo_cli.hatecrime.trends.exports import FileOptions, read_exports

        said = FileOptions(
            geo,
            options.get("date_order"),
            absent_as_zero=options.get("absent_as_zero", False),
            among_states=among_states,
            sheet=options.get("sheet"),
        )
        origins += [(pull.id, [pull]) for pull, _ in read_exports(files, said)]
    return origins


def _of_terms(timelines: list[Named], terms: Sequence[str] | str, where: str) -> list[Named]:
    """The timelines of `terms`, in their order, or all of them."""
    terms, held = strings(terms), _by_term(timelines)
    if missing := [term for term in terms if term_key(term) not in held]:
        raise InputError(f"{where} has no pull of {', '.join(map(repr, missing))}.")
    chosen = [named for key in dict.fromkeys(map(term_key, terms)) for named in held[key]]
    return chosen or timelines


def _by_term(timelines: Sequence[Named]) -> dict[str, list[Named]]:
    groups = defaultdict(list)
    for name, timeline in timelines:
        groups[term_key(timeline.term)].append((name, timeline))
    return groups


def _only_region(timelines: Sequence[Named], where: str) -> str:
    names = {timeline.geo: name for name, timeline in timelines}
    if not names:
        raise InputError(f"{where} holds no searches.")
    if len(names) > 1:
        listed = first_few([f"{geo} (in {name})" for geo, name in sorted(names.items())], 3)
        raise InputError(
            f"The input has several regions: {listed}. Choose one with `geo=`, or pool "
            "them with `test --panel`."
        )
    return next(iter(names))


def _why_none(timelines: Sequence[Timeline], step: Step) -> str:
    steps = {timeline.step for timeline in timelines if len(timeline.dates)}
    if not steps:
        return "Too few searches"
    if steps == {"month"} and step != "month":
        return "Only monthly points, which `step='month'` takes"
    if step == "day" and "day" not in steps:
        return "No daily points (Google gives days for a span of up to 269 days)"
    return f"No whole {step} with searches (if absent days are zeros, give `absent_as_zero=True`)"
