"""Studies with a known answer, made of the FBI's real counts and real or synthetic searches."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import signal, stats

from misinfo_cli.hatecrime import read_crimes, read_searches
from misinfo_cli.hatecrime.inference.baseline import smooth_calendar
from misinfo_cli.hatecrime.inference.regression import orthonormal, residuals, shift
from tests.benchmarks.timing import DATA

WEEKS, TERMS = 260, 36
PAPER_YEARS = slice("2015-01-04", "2019-12-22")


class Studies:
    """Each method draws one study, or a part of one. Years without reports stay in as zeros."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.national = read_crimes(DATA / "fbi/hate_crime_1991_2020.zip")
        self.states = self.national.split("state")
        self.real = read_searches(DATA / "trends/conspiracy_2020_2025").table.dropna()[:WEEKS]
        self._counts = {}

    def counts(self, step="week"):
        if step not in self._counts:
            columns = {name: state.counts(step) for name, state in self.states.items()}
            self._counts[step] = pd.concat(columns, axis=1, sort=True).fillna(0).astype(int)
        return self._counts[step]

    @cached_property
    def michigan(self):
        return self.counts()["US-MI"][PAPER_YEARS]

    def crime(self, size=WEEKS, step="week", within=None):
        """A random state from a random date, with at least half an incident a week."""
        table = self.counts(step) if within is None else self.counts(step).loc[within]
        while True:
            first = self.rng.integers(len(table) - size + 1)
            counts = table.iloc[first : first + size, self.rng.integers(table.shape[1])]
            if counts.sum() >= (counts.index[-1] - counts.index[0]).days / 14:
                return counts

    def widened(self):
        """36 terms: the real ones, the same backwards, and some rotated."""
        real = self.real.to_numpy()
        rotated = np.roll(real, self.rng.integers(30, WEEKS - 30), axis=0)
        return np.hstack([real, real[::-1], self.rng.permutation(rotated, axis=1)])[:, :TERMS]

    def autoregressive(self, carry, terms=1, size=WEEKS):
        shocks = self.rng.normal(size=(size + 50, terms))
        return stats.zscore(signal.lfilter([1], [1, -carry], shocks, axis=0)[50:])

    def planted(self, counts, logs):
        """Real counts, thinned or added to, so that their rate is multiplied by exp(logs)."""
        factor = np.exp(logs)
        added = self.rng.poisson(counts.mean() * np.maximum(factor - 1, 0))
        return pd.Series(self.rng.binomial(counts, np.minimum(factor, 1)) + added, counts.index)

    def synthetic_term(self, carry):
        """The searches, whose first column matters, and that column in standard deviations."""
        scores, terms = self.autoregressive(carry)[:, 0], self.widened()
        terms[:, 0] = (50 + 12 * scores).clip(0).round()
        return terms, scores

    def real_term(self, scale):
        terms, place = self.widened(), self.rng.integers(self.real.shape[1])
        terms[:, [0, place]] = terms[:, [place, 0]]
        values = terms[:, 0] if scale == "raw" else np.log(terms[:, 0] + terms[:, 0].mean())
        if scale == "detrended":
            values = residuals(orthonormal(smooth_calendar(self.real.index)), values)
        return terms, stats.zscore(values)

    def calendar_terms(self, index, kind, terms=8):
        """Synthetic searches that follow the calendar, as the crime of the same dates does."""
        length = (index[1] - index[0]).days
        days = pd.date_range(index[0], periods=len(index) * length)
        date = 100 * days.month + days.day
        thanksgiving = (days.day_of_week == 3) & (date >= 1122) & (date <= 1128)
        marks = {
            "holidays": np.isin(date, [101, 704, 1031, 1224, 1225, 1231]) | thanksgiving,
            "the first of the month": days.day == 1,
            "school terms": ((date > 105) & (date < 610)) | ((date > 901) & (date < 1221)),
            "weekdays": days.day_of_week < 5,
        }[kind]
        pattern = stats.zscore(marks.reshape(len(index), length).mean(axis=1))[:, None]
        noise = self.autoregressive(0.5, terms, len(index))
        return 30 * np.exp(0.2 * (noise + pattern * self.rng.uniform(0.5, 2, terms)))

    def panel(self, regions=40, terms=TERMS, effect=0.0, news=0.0, years=None):
        """The largest states. Their searches are slow, and may follow the national crime."""
        first = self.rng.integers(len(self.counts()) - WEEKS)
        counts = self.counts()[years] if years else self.counts()[first : first + WEEKS]
        counts = counts[counts.sum().nlargest(regions).index]
        national = shift(stats.zscore(counts.sum(axis=1).to_numpy()), 1)[:, None]
        crime, searches = {}, {}
        for name, own in counts.items():
            scores = self.autoregressive(0.9, terms)
            followed = scores + news * self.rng.uniform(0.5, 1.5) * national
            searches[name] = pd.DataFrame((50 + 12 * followed).clip(0).round(), counts.index)
            crime[name] = self.planted(own, effect * shift(scores[:, 0], 2))
        return pd.DataFrame(crime), searches
