"""Lay crime, searches and controls side by side, period for period."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.hatecrime.crimes.series import CrimeData, Crimes, as_crimes
from misinfo_cli.hatecrime.crimes.unreported import (
    warn_zero_runs,
    without_silences,
    without_zero_runs,
)
from misinfo_cli.hatecrime.inputs import Span, excluded
from misinfo_cli.hatecrime.states import WORLD, state_of
from misinfo_cli.hatecrime.steps import (
    ADJECTIVES,
    DAY,
    FREQUENCIES,
    Step,
    describe_span,
    runs,
    step_of,
)
from misinfo_cli.hatecrime.trends.searches import Searches

log = logging.getLogger(__name__)

FEWEST: dict[Step, int] = {"day": 120, "week": 52, "month": 36}
#: A region of a panel, or a bias or offence, with fewer incidents is left out.
FEWEST_INCIDENTS = 30

#: A term that leaves its usual value in fewer periods than this has nothing to compare.
_FEWEST_MOVES = 3


@dataclass(frozen=True, eq=False)
class Paired:
    """Crime and searches over the same unbroken periods, with NaN where unknown."""

    counts: pd.Series
    #: A column for each term.
    searches: pd.DataFrame
    #: What a reader of the result should know about the data.
    caveats: tuple[str, ...] = ()
    controls: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class PairedRegions:
    """The same for a panel: a column of counts for each region, and its tables."""

    counts: pd.DataFrame
    searches: dict[str, pd.DataFrame]
    caveats: tuple[str, ...] = ()
    controls: dict[str, pd.DataFrame] = field(default_factory=dict)


def weekly_counts(
    crimes: CrimeData, week_start: str | int | None = None, *, part_weeks: bool = False
) -> pd.Series:
    """Counts by week, since the last unknown one. Part-weeks are left out, unless `part_weeks`."""
    counts = as_crimes(crimes).counts("week", week_start, partial=part_weeks)
    return last_unbroken(counts)


def last_unbroken(counts: pd.Series) -> pd.Series:
    """The counts after the last gap, for the models that can't skip one."""
    first, after = runs(counts.notna().to_numpy())[-1]
    if first:
        kept = describe_span(counts.index[first:after])
        log.warning("Some weeks are unknown or partial, so only %s is used.", kept)
    return counts.iloc[first:after]


def align(
    crimes: Crimes, searches: Searches, *, part_weeks: bool = False
) -> tuple[pd.Series, pd.DataFrame, list[str]]:
    """The counts in the searches' periods or the nearest ones, the searches, and any caveats."""
    caveats, table = _check_regions(crimes, searches.geo), searches.table
    step, theirs = step_of(table.index), table.index[0]
    weekday = theirs.weekday() if crimes.weekday is None else crimes.weekday
    counts = crimes.counts(step, weekday, partial=part_weeks)
    offset = _offset(counts.index, table.index)
    starts = f"start on {counts.index[0].day_name()} and the searches' on {theirs.day_name()}"
    if abs(offset) > 1:
        raise InputError(
            f"The weeks in {crimes.name} {starts}, {abs(offset)} days apart. Give the incidents, "
            f"or count them with `crimes --week-start {theirs.day_name().lower()}`."
        )
    if offset:
        caveats.append(f"The crimes' weeks {starts}: each is paired with the nearest, a day off.")
    return counts, table.set_axis(table.index + offset * DAY), caveats


def pair(
    crimes: Crimes,
    searches: Searches,
    controls: Sequence[Searches] = (),
    exclude: Sequence[Span] | str = (),
    *,
    unbroken: bool = False,
) -> Paired:
    """The periods that both cover, and the terms that vary in them.

    `unbroken` is for the paper's protocol, which keeps part-weeks and can't skip a week.
    """
    counts, table, caveats = align(crimes, searches, part_weeks=unbroken)
    for caveat in caveats:
        log.info(caveat)
    counts = _shared(last_unbroken(counts) if unbroken else counts, table)
    if not unbroken:
        counts, silence = without_silences(counts)
        caveats += [silence] if silence else []
    counts, table, adjusting = _masked(counts, table, controls, exclude)
    step = step_of(counts.index)
    if (left := counts.count()) < FEWEST[step]:
        raise InputError(f"Only {counted(left, step)} are left; a test needs {FEWEST[step]}.")
    if counts.nunique() == 1:
        raise InputError(f"{crimes.name} has the same count, {counts.max():g}, in every {step}.")
    reasons = {str(term): _why_unusable(values, counts) for term, values in table.items()}
    caveats += [*crimes.caveats, *_untested(reasons), warn_zero_runs(counts)]
    usable = [term for term, reason in reasons.items() if not reason]
    return Paired(counts, table[usable], tuple(filter(None, caveats)), adjusting)


def pair_regions(
    crimes: Crimes,
    searches: Mapping[str, Searches],
    controls: Mapping[str, Searches],
    exclude: Sequence[Span] | str = (),
) -> PairedRegions:
    """The regions that have both. Their time without reports is unknown, not zero."""
    regions = crimes.split("state")
    shared = [name for name in regions if name in searches]
    _require_two(shared, list(regions), list(searches))
    aligned = {name: align(regions[name], searches[name]) for name in shared}
    counts = pd.concat({name: each[0] for name, each in aligned.items()}, axis=1, sort=True)
    tables = pd.concat({name: each[1] for name, each in aligned.items()}, axis=1, sort=True)
    step = step_of(searches[shared[0]].table.index)
    index = _shared(_every(counts.sum(axis=1, min_count=1), step), tables).index
    terms = tables.columns.get_level_values(1).unique()

    kept, by_region, adjusting, reasons, unreported = {}, {}, {}, {}, {}
    for name in shared:
        crime = without_zero_runs(_every(counts[name], step).reindex(index))
        unreported[name] = int(crime.isna().sum())
        own = _controls_of(name, controls)
        crime, table, columns = _masked(crime, tables[name].reindex(columns=terms), own, exclude)
        if crime.count() >= FEWEST[step] and not is_too_rare(crime):
            why = reasons[name] = {term: _why_unusable(table[term], crime) for term in terms}
            table[[term for term in terms if why[term]]] = np.nan
            kept[name], by_region[name] = crime, table
            if columns is not None:
                adjusting[name] = columns

    lacking = {
        "without searches": [name for name in regions if name not in searches],
        "without crimes": [name for name in searches if name not in regions],
        f"with under {FEWEST_INCIDENTS} incidents or {FEWEST[step]} {step}s": [
            name for name in shared if name not in kept
        ],
    }
    caveats = [
        f"Left out, {why}: {first_few(names, 12)}." for why, names in lacking.items() if names
    ]
    if spans := [f"{name} ({unreported[name]})" for name in kept if unreported[name]]:
        caveats.append(
            f"Left out the {step}s in which a region did not report: {first_few(spans, 12)}."
        )
    caveats += aligned[shared[0]][2]
    for caveat in caveats:
        log.info(caveat)
    _require_two(list(kept), list(kept), list(searches))
    pooled = {str(term): _why_not_pooled(term, by_region, reasons) for term in terms}
    usable = [term for term, reason in pooled.items() if not reason]
    caveats += _untested(pooled)
    by_region = {name: table[usable] for name, table in by_region.items()}
    return PairedRegions(pd.DataFrame(kept), by_region, tuple(caveats), adjusting)


def is_too_rare(counts: pd.Series) -> bool:
    """Whether a part of the crime has too few incidents to test. Rates are taken as they are."""
    are_whole = (counts.dropna() % 1 == 0).all()
    return counts.nunique() < 2 or bool(are_whole and counts.sum() < FEWEST_INCIDENTS)


def _offset(index: pd.Index, other: pd.Index) -> int:
    """The days from the start of the other's weeks to the nearest start of these."""
    return (index[0].weekday() - other[0].weekday() + 3) % 7 - 3 if step_of(index) == "week" else 0


def _every(counts: pd.Series, step: Step) -> pd.Series:
    return counts.asfreq(FREQUENCIES[step]).rename_axis(step)


def _shared(counts: pd.Series, table: pd.DataFrame) -> pd.Series:
    step = step_of(counts.index)
    shared = table.reindex(counts.dropna().index).dropna(how="all").index
    if len(shared) < FEWEST[step]:
        raise InputError(
            f"The crimes ({describe_span(counts.index)}) and the searches "
            f"({describe_span(table.index)}) share {counted(len(shared), step)}; "
            f"a test needs {FEWEST[step]}."
        )
    if outside := len(counts) - len(counts := counts[shared[0] : shared[-1]]):
        log.info("Left out %s of crime without searches.", counted(outside, step))
    return counts


def _masked(
    counts: pd.Series,
    table: pd.DataFrame,
    controls: Sequence[Searches],
    exclude: Sequence[Span] | str,
) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame | None]:
    """All three over the counts' periods. One that is excluded or lacks a control is unknown."""
    index, step = counts.index, step_of(counts.index)
    out, table = excluded(index, exclude), table.reindex(index)
    table[out] = np.nan
    if not controls:
        return counts.mask(out), table, None
    if any(step_of(each.table.index) != step for each in controls):
        raise InputError(f"The controls are not {ADJECTIVES[step]}, as the searches are.")
    moved = [each.table.shift(_offset(index, each.table.index), freq=DAY) for each in controls]
    adjusting = pd.concat([each.reindex(index) for each in moved], axis=1)
    if (fewest := adjusting.count().min()) < FEWEST[step]:
        raise InputError(
            f"The control {adjusting.count().idxmin()!r} covers {counted(fewest, step)} "
            f"of {describe_span(index)}; a test needs {FEWEST[step]}."
        )
    return counts.mask(out | adjusting.isna().any(axis=1)), table, adjusting


def _controls_of(region: str, controls: Mapping[str, Searches]) -> list[Searches]:
    if len(controls) > 1 and region not in controls:
        raise InputError(
            f"The controls lack {region}. Give them for every region, or one table for all."
        )
    return [controls[region]] if region in controls else list(controls.values())


def _require_two(shared: list[str], of_crimes: list[str], of_searches: list[str]) -> None:
    if len(shared) < 2:
        raise InputError(
            f"A panel needs two or more regions with crimes ({first_few(of_crimes) or 'none'}) "
            f"and searches of their own ({first_few(of_searches)}). Give a store with several "
            "regions, or a table with a `geo` column."
        )


def _untested(reasons: dict[str, str]) -> list[str]:
    notes = [
        f"Not tested, {reason}: {first_few([t for t in reasons if reasons[t] == reason], 20)}."
        for reason in dict.fromkeys(filter(None, reasons.values()))
    ]
    if all(reasons.values()):
        raise InputError(f"No term is left to test. {' '.join(notes)}")
    for note in notes:
        log.warning(note)
    return notes


def _why_unusable(series: pd.Series, counts: pd.Series) -> str:
    step, values, crime = step_of(counts.index), series.to_numpy(), counts.to_numpy()
    known = ~np.isnan(values + crime)
    values, crime = values[known], crime[known]
    if len(values) < FEWEST[step]:
        return f"known for fewer than {FEWEST[step]} of the {step}s"
    if len(changes := np.flatnonzero(np.diff(values))) in (1, 2):
        day = counts.index[known][changes[0] + 1]
        return (
            f"being a {'step' if len(changes) == 1 else 'pulse'}, which is one event "
            f"(`hatecrime event CRIMES --date {day:%Y-%m-%d}` tests it)"
        )
    if len(values) - np.unique(values, return_counts=True)[1].max() < _FEWEST_MOVES:
        once = " (`hatecrime event` tests a date)" if len(changes) else ""
        return f"the same in nearly every {step}{once}"
    return "being the counts themselves" if np.array_equal(values, crime) else ""


def _why_not_pooled(
    term: str, tables: dict[str, pd.DataFrame], reasons: dict[str, dict[str, str]]
) -> str:
    usable = [table[term] for name, table in tables.items() if not reasons[name][term]]
    if len(usable) < 2:
        return next(why[term] for why in reasons.values() if why[term]) + " in most regions"
    same = all(values.corr(usable[0]) > 0.9999 for values in usable[1:])
    return "the same in every region, which the periods' effects take out" if same else ""


def _check_regions(crimes: Crimes, geo: str | None) -> list[str]:
    summed = []
    if crimes.region and (crimes.region == "US" or "+" in crimes.region):
        summed.append(
            "The crimes of several states are summed, so national news that moves both searches "
            "and crime can pass for a link. With each state's own searches, a panel test "
            "(`test --panel`) takes it out."
        )
    if not crimes.region or not geo or crimes.region == geo:
        return summed
    both = f"The crimes are from {crimes.region} and the searches from {geo}"
    if geo in ("US", WORLD) or crimes.region == f"US-{state_of(geo)}":
        return [f"{both}, which can hide a local link.", *summed]
    state = state_of(geo)
    wider = state and (crimes.region == "US" or f"US-{state}" in crimes.region)
    fix = f"Count the incidents with `state=` {state}." if wider else "Give both for one place."
    raise InputError(f"{both}. {fix}")
