"""Did crime change after a given day?

A quasi-Poisson regression learns the trend and season of the years before, and the rate ratio is
what was counted afterwards over what that expects. Real counts stray further from such a forecast
than the model allows, so the same is done at every other date, and the p-value and the interval
rest on how far those placebo dates strayed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import counted
from misinfo_cli.hatecrime.crimes.series import CrimeData, as_crimes
from misinfo_cli.hatecrime.crimes.unreported import warn_zero_runs, without_silences
from misinfo_cli.hatecrime.inference.baseline import seasons
from misinfo_cli.hatecrime.inference.regression import dispersions, poisson_fits
from misinfo_cli.hatecrime.inputs import Span, excluded
from misinfo_cli.hatecrime.options import WEEKS_AFTER
from misinfo_cli.hatecrime.steps import PER_YEAR, Step, describe_span, step_of
from misinfo_cli.io.tables.values import parse_day

YEARS_BEFORE, HARMONICS = 3, 2

_FEWEST_INCIDENTS = 10
#: A short series has few placebo dates. It starts from the spread of z in the states' real counts,
#: which weighs as much as this many windows of its own.
_USUAL_SPREAD, _USUAL_WINDOWS = 1.6, 4
#: The placebos' z has heavier tails than Student's t, for which the spread is widened.
_WIDENING, _LARGEST_Z = 1.08, 8


@dataclass(frozen=True, eq=False)
class Event:
    """One row, with the series and the placebo dates behind it."""

    table: pd.DataFrame
    #: `count` and `expected` for the periods before and after.
    series: pd.DataFrame
    #: The first period that counts as after.
    first: pd.Timestamp
    #: The rate ratio at each placebo date.
    placebos: pd.Series
    caveats: tuple[str, ...]
    #: What was counted, in words.
    subject: str


def event_test(
    crimes: CrimeData,
    day: date | str,
    *,
    weeks: int = WEEKS_AFTER,
    exclude: Sequence[Span] | str = (),
) -> Event:
    """Compare the `weeks` from `day` on with what the three years before it led one to expect."""
    chosen, start = as_crimes(crimes), parse_day(day, "`date=`")
    if not 1 <= weeks <= 104:
        raise InputError(f"`weeks=` is {weeks}; give 1 to 104.")
    step: Step = "month" if chosen.step == "month" else "week"
    counts = chosen.counts(step, start.weekday() if chosen.step == "day" else None)
    counts, silence = without_silences(counts)
    counts = counts.mask(excluded(counts.index, exclude))
    per_year = PER_YEAR[step]
    before, after = (
        round(YEARS_BEFORE * per_year),
        max(1, round(weeks * per_year / PER_YEAR["week"])),
    )
    place = _place(counts, start, chosen.name)

    padded = np.pad(counts.to_numpy(), (before, after - 1), constant_values=np.nan)
    windows = sliding_window_view(padded, before + after)
    after = _check(windows[place], before, step, chosen.name, start)
    windows = windows[:, : before + after]
    distances = np.arange(len(counts)) - place
    # A placebo may hold the event neither in what it learns from nor in what it scores.
    usable = _can_learn(windows[:, :before], per_year) & ~np.isnan(windows[:, -1])
    others = np.flatnonzero(usable & ((distances <= -after) | (distances >= before + after)))
    logs, errors, means = _forecasts(windows[[place, *others]], before, per_year)
    p_value, critical_z = _against_placebos(
        abs(logs[0] / errors[0]), np.abs(logs / errors)[1:], after
    )

    series = pd.DataFrame({"count": windows[place], "expected": means[0]})[max(before - place, 0) :]
    series.index = counts.index[max(place - before, 0) : place + after]
    scored = series[-after:].dropna()
    low, high = np.exp(logs[0] + np.array([-critical_z, critical_z]) * errors[0])
    row = {"date": start, "rate_ratio": scored["count"].sum() / scored["expected"].sum()}
    row |= {"rate_ratio_low": low if row["rate_ratio"] else 0.0, "rate_ratio_high": high}
    row |= {"p_value": p_value, "count": scored["count"].sum()}
    row |= {"expected": scored["expected"].sum(), f"{step}s": len(scored), "placebos": len(others)}
    placebos = pd.Series(np.exp(logs[1:]), counts.index[others])
    caveats = filter(None, [*chosen.caveats, silence, warn_zero_runs(series["count"])])
    return Event(
        pd.DataFrame([row]), series, counts.index[place], placebos, tuple(caveats), chosen.subject
    )


def _place(counts: pd.Series, start: pd.Timestamp, name: str) -> int:
    place = int(counts.index.searchsorted(start, "right")) - 1
    length = 31 if step_of(counts.index) == "month" else 7
    if place < 0 or (start - counts.index[place]).days >= length:
        raise InputError(
            f"{start:%Y-%m-%d} is outside {name}, which covers {describe_span(counts.index)}."
        )
    return place


def _check(window: np.ndarray, before: int, step: Step, name: str, start: pd.Timestamp) -> int:
    """Refuse too little data, and return the number of periods after that the data reaches."""
    past, known = window[:before], np.flatnonzero(~np.isnan(window[before:]))
    if not _can_learn(past[None], PER_YEAR[step])[0]:
        raise InputError(
            f"{name} has {counted(np.isfinite(past).sum(), step)} and {np.nansum(past):g} "
            f"incidents in the {YEARS_BEFORE} years before {start:%Y-%m-%d}. Their trend needs "
            f"half a year and {_FEWEST_INCIDENTS} incidents."
        )
    if not len(known):
        raise InputError(f"{name} has no whole {step} of counts after {start:%Y-%m-%d}.")
    return int(known[-1]) + 1


def _can_learn(pasts: np.ndarray, per_year: float) -> np.ndarray:
    whole = np.nan_to_num(pasts) % 1 == 0
    enough = (np.nansum(pasts, axis=1) >= _FEWEST_INCIDENTS) | ~whole.all(axis=1)
    return enough & (np.isfinite(pasts).sum(axis=1) >= int(per_year / 2))


def _forecasts(
    windows: np.ndarray, before: int, per_year: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each window: the log rate ratio, its standard error, and the expected counts."""
    known, counts = ~np.isnan(windows), np.nan_to_num(windows)
    times, seen = np.arange(windows.shape[1]) - before, known[:, :before].sum(axis=1)
    design = np.hstack([np.vander(times / per_year, 2), seasons(times, HARMONICS, per_year)])
    designs = np.tile(design, (len(windows), 1, 1))
    # Under a year can't tell a trend from the season, and under two can't learn the season.
    designs[seen < 0.95 * per_year, :, 0] = 0
    designs[seen < 1.9 * per_year, :, 2:] = 0
    past, level = designs[:, :before], np.log(counts[:, :before].sum(axis=1) / seen)[:, None]
    weights, _ = poisson_fits(counts[:, :before], past, np.where(known[:, :before], level, -50))
    every = np.exp(level + (designs @ weights[:, :, None])[:, :, 0])
    means = every * known

    expected, total = means[:, before:].sum(axis=1), counts[:, before:].sum(axis=1)
    information = (past.swapaxes(1, 2) * means[:, None, :before]) @ past
    information += 1e-9 * np.eye(design.shape[1])
    gradient = (designs * means[:, :, None])[:, before:].sum(axis=1) / expected[:, None]
    forecast = (gradient * np.linalg.solve(information, gradient[:, :, None])[:, :, 0]).sum(axis=1)
    shares = designs.any(axis=1).sum(axis=1) / seen
    _, scale = dispersions((counts - means)[:, :before], means[:, :before], shares, per_year)
    total = np.maximum(total, np.minimum(expected, 1) / 2)
    # Going by the expected count alone would overstate a fall, and by the total alone a rise.
    errors = np.sqrt(scale * (1 / np.sqrt(total * expected) + forecast))
    return np.log(total / expected), errors, every


def _against_placebos(z: float, placebos: np.ndarray, after: int) -> tuple[float, float]:
    """The p-value, and the critical z of a 95% interval. Neighbouring placebos overlap."""
    df = _USUAL_WINDOWS + len(placebos) / after
    squares = _USUAL_WINDOWS * _USUAL_SPREAD**2 + np.sum(placebos.clip(0, _LARGEST_Z) ** 2) / after
    spread = _WIDENING * max(np.sqrt(squares / df), 1)
    p_value = max(2 * special.stdtr(df, -z / spread), (placebos >= z).sum() / (len(placebos) + 1))
    ranked = np.sort(np.r_[0, placebos])[-1 - len(placebos) // 20]
    return float(p_value), max(spread * special.stdtrit(df, 0.975), ranked)
