"""From one term's timelines to its series: by period, without false zeros, like with like."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from misinfo_cli.core.wording import counted, first_few
from misinfo_cli.hatecrime.steps import Step, period_ends, period_starts, runs
from misinfo_cli.hatecrime.trends.pulls import OWN_UNITS, WEB, Named, Timeline
from misinfo_cli.hatecrime.trends.stitch import Sample, Stitched, stitch
from misinfo_cli.hatecrime.trends.zeros import false_zeros

log = logging.getLogger(__name__)

#: The steps of the timelines that can give a step's series. Months are made up only if need be.
_SOURCES: dict[Step, list[tuple[Step, ...]]] = {
    "day": [("day",)],
    "week": [("week", "day")],
    "month": [("month",), ("week", "day")],
}
_FEWEST_COMPARED = 26


@dataclass(eq=False)
class _Group:
    """Samples that count the same thing."""

    measure: str
    samples: list[Sample] = field(default_factory=list)


def term_series(
    timelines: Sequence[Named],
    step: Step,
    weekday: int,
    span: tuple[np.datetime64 | None, np.datetime64 | None],
) -> dict[str, pd.Series]:
    """The term's series under its name, and any that count something else under longer ones."""
    term, lines = timelines[0][1].term, [line for _, line in timelines]
    held = {line.step for line in lines if len(line.dates)}
    usable = next((steps for steps in _SOURCES[step] if held & set(steps)), ())
    groups: list[_Group] = []
    for name, line in sorted(
        timelines, key=lambda each: (each[1].measure != WEB, not _fetched(each[0]))
    ):
        if (
            line.step not in usable
            or not (sample := _sample(name, line, lines, step, weekday)).values.any()
        ):
            continue
        alike = (group for group in groups if group.measure == line.measure)
        home = next((group for group in alike if _fetched(name) or _agrees(sample, group)), None)
        if home is None:
            groups.append(home := _Group(line.measure))
        home.samples.append(sample)

    columns: dict[str, pd.Series] = {}
    for group in groups:
        name = _name(term, group, columns) if columns else term
        stitched = stitch(group.samples, *span)
        _report(name, stitched)
        columns[name] = pd.Series(stitched.values, pd.DatetimeIndex(stitched.dates))
    return columns


def _fetched(name: str) -> bool:
    return name.startswith("fetch-")


def _sample(name: str, line: Timeline, others: list[Timeline], step: Step, weekday: int) -> Sample:
    false = false_zeros(line, others)
    for first, after in runs(false):
        span = f"{line.dates[first]} to {line.dates[after - 1]}"
        log.warning("%s: left out a block of false zeros in %s (%s).", line.term, name, span)
    kept = ~line.partial & ~false
    dates, values = line.dates[kept], line.values[kept]
    if line.step == step or not len(dates):
        return Sample(
            name, period_starts(dates, step) if step == "month" else dates, values, line.is_rounded
        )
    if line.step == "week":
        dates, values = (dates[:, None] + np.arange(7)).ravel(), values.repeat(7)
    starts, places, days = np.unique(
        period_starts(dates, step, weekday), return_inverse=True, return_counts=True
    )
    whole = days == (period_ends(starts, step) - starts).astype(int)
    if line.step == "day" and (broken := int(np.sum(~whole[1:-1]))):
        log.warning(
            "%s: %s in %s lack a day, and are unknown. If a day without a row is a zero, give "
            "`absent_as_zero=True`.",
            line.term, counted(broken, step), name,
        )  # fmt: skip
    return Sample(name, starts[whole], (np.bincount(places, values) / days)[whole], line.is_rounded)


def _agrees(sample: Sample, group: _Group) -> bool:
    """Whether a file may be of the same thing as the pull that it shares the most with."""
    overlaps = [
        np.intersect1d(sample.dates, held.dates, return_indices=True) for held in group.samples
    ]
    best = int(np.argmax([len(dates) for dates, _, _ in overlaps]))
    own, theirs = sample.values[overlaps[best][1]], group.samples[best].values[overlaps[best][2]]
    if group.measure.startswith(OWN_UNITS):
        # Counts are not samples: two tables of the same thing have the same numbers, bar revisions.
        return not len(own) or np.isclose(own, theirs, rtol=0.02).mean() >= 0.5
    if len(own) < _FEWEST_COMPARED or not np.ptp(own) or not np.ptp(theirs):
        return True
    # Two samples of one series differ by noise. Another kind of search drifts away for weeks.
    differences = own / own.mean() - theirs / theirs.mean()
    carry = differences[1:] @ differences[:-1] / max(differences @ differences, 1e-12)
    correlation = np.corrcoef(own, theirs)[0, 1]
    return correlation > 0.3 and (correlation > 0.9 or carry < 0.5)


def _name(term: str, group: _Group, taken: dict[str, pd.Series]) -> str:
    source = group.samples[0].name
    label = Path(source).name if group.measure in (WEB, OWN_UNITS) else group.measure
    name = f"{term} [{label.removeprefix(f'{OWN_UNITS}: ')}]"
    name = f"{name} {len(taken) + 1}" if name in taken else name
    log.warning(
        "%s: %s is in other units, or of another category or kind of search, than the term's "
        "other data. It is kept apart, as %r.",
        term, source, name,
    )  # fmt: skip
    return name


def _report(term: str, stitched: Stitched) -> None:
    if stitched.unlinked:
        log.warning(
            "%s: left out %s (%s to %s): no overlap with enough searches sets the scale. "
            "Add a pull that spans both parts, or choose one with `start=` and `end=`.",
            term,
            first_few([sample.name for sample in stitched.unlinked], 3),
            min(sample.dates[0] for sample in stitched.unlinked),
            max(sample.dates[-1] for sample in stitched.unlinked),
        )
    if stitched.discordant:
        log.warning(
            "%s: %s hardly agree(s) with the other pulls, so the term is mostly noise.",
            term,
            first_few([sample.name for sample in stitched.discordant], 3),
        )
