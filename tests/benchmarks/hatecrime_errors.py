"""Measure the false alarms, power and intervals of `hatecrime test` and `event`.

    python -m tests.benchmarks.hatecrime_errors PART [--studies 1000]

`null` lays searches over real crime that they can't have moved, and `designs` does the same for
each option. `power` adds effects to Michigan's real crimes, `panel` does both for the states
pooled, and `event` tests random dates. `cnn` runs both protocols' CNNs on one null study, and
`forecast` backtests each state.
"""

import argparse
import logging

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from misinfo_cli import hatecrime
from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.inference.effects import percent
from misinfo_cli.hatecrime.inference.panel import pooled_lag_tests
from misinfo_cli.hatecrime.inference.predictors import lagged
from tests.benchmarks.hatecrime_studies import PAPER_YEARS, TERMS, WEEKS, Studies
from tests.benchmarks.timing import DATA

DRAWS, EFFECT, PANEL_EFFECT = 999, np.log(1.22), np.log(1.05)
ONE_LAG, SPREAD = [2], [1, 2, 3, 4]


def share(name, hits):
    hits = np.ravel(hits)
    low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
    print(f"  {name:<62}{hits.mean():6.1%} ({low:.1%}–{high:.1%}) of {len(hits):,}", flush=True)


def run(studies, counts, searches, **options):
    seed, table = int(studies.rng.integers(2**31)), pd.DataFrame(np.asarray(searches))
    return hatecrime.lag_tests(counts, table, draws=DRAWS, seed=seed, **options)


def covers(table, name, truth=0.0):
    return (table[f"{name}_low"] <= truth) & (truth <= table[f"{name}_high"])


def false_alarms(name, tables):
    share(name, [table["significant"].any() for table in tables])
    rows = pd.concat(tables).dropna(subset="effect_percent")
    shares = ", ".join(f"{n} {covers(rows, n).mean():.1%}" for n in ("effect", "total", "response"))
    print(f"      raw p < 0.05: {(rows.p_value < 0.05).mean():.1%}; intervals cover 0: {shares}")


def null(s, count):
    def flu(table):
        counts = s.crime(min(WEEKS, len(table) - 18), within=table.index)
        return counts, table.loc[counts.index]

    def following(kind):
        counts = s.crime()
        return counts, s.calendar_terms(counts.index, kind)

    visits = hatecrime.read_searches(DATA / "flu/michigan.csv").table.dropna()
    health = hatecrime.read_searches(DATA / "trends/michigan_health.csv.gz", end="2020-02-23").table
    health = health.loc[:, (health > 0).mean() > 0.5]
    designs = {
        f"{TERMS} terms": lambda: (s.crime(), s.widened()),
        f"{TERMS} slow synthetic terms": lambda: (s.crime(), 9 + s.autoregressive(0.9, TERMS)),
        "one real term": lambda: (s.crime(), s.widened()[:, [s.rng.integers(16)]]),
        "the 16 real terms, over two years": lambda: (
            s.crime(104), s.real[s.rng.integers(WEEKS - 104) :][:104]
        ),
    }  # fmt: skip
    same_weeks = {
        "flu, 2009–2017": lambda: flu(visits),
        "illnesses, 2018 to February 2020": lambda: flu(health),
    }
    for kind in ("holidays", "the first of the month", "school terms"):
        same_weeks[kind] = lambda kind=kind: following(kind)
    for title, group, size in (
        ("other years", designs, count),
        ("the same weeks", same_weeks, count // 2),
    ):
        print(f"Null studies with any alarm, searches of {title} (target: at most 5%)")
        for name, design in group.items():
            false_alarms(name, [run(s, *design()) for _ in range(size)])


def designs(s, count):
    def controlled():
        counts, terms = s.crime(), s.rng.permutation(s.real.to_numpy(), axis=1)
        return run(s, counts, terms[:, 2:], controls=pd.DataFrame(terms[:, :2], counts.index))

    def excluding():
        counts, first = s.crime().astype(float), s.rng.integers(WEEKS - 26)
        counts.iloc[first : first + 26] = np.nan
        return run(s, counts, s.real)

    def daily():
        counts = s.crime(265, "day")
        kinds = "weekdays", "holidays", "the first of the month"
        terms = [s.calendar_terms(counts.index, kind, 3) for kind in kinds]
        return run(s, counts, np.hstack([*terms, 9 + s.autoregressive(0.95, 7, len(counts))]))

    def by_bias():
        table = biases[s.rng.integers(len(biases))]
        groups = table[(first := s.rng.integers(len(table) - WEEKS)) : first + WEEKS]
        return run(
            s, groups.loc[:, groups.sum() >= 30], s.real.sample(4, axis=1, random_state=s.rng)
        )

    months = s.real.resample("MS").mean()[1:]
    biases = [
        pd.DataFrame({name: part.counts() for name, part in place.split("bias").items()}).dropna()
        for place in (s.national, *(s.states[f"US-{code}"] for code in ("CA", "NY", "NJ", "MI")))
    ]
    print("Null studies with any alarm (target: at most 5%)")
    for name, design in {
        "two real controls, 14 real terms": controlled,
        "half a year excluded, 16 real terms": excluding,
        "by month, 16 real terms": lambda: run(s, s.crime(len(months), "month"), months),
        "by day, 16 synthetic terms on the same calendar": daily,
        "by bias, 4 real terms": by_bias,
    }.items():
        false_alarms(name, [design() for _ in range(count // 2)])


def power(s, count):
    def study(design, lags, effect=EFFECT):
        terms, scores = design()
        if effect is None:
            effect = np.log1p(run(s, s.michigan, terms)["detectable_percent"][0] / 100)
        if np.isnan(effect):
            return None
        logs = effect * lagged(scores[:, None], lags).mean(axis=2)[:, 0]
        return run(s, s.planted(s.michigan, logs), terms)[:5].assign(planted=percent(effect))

    def synthetic(carry):
        return lambda: s.synthetic_term(carry)

    def real(scale):
        return lambda: s.real_term(scale)

    cases = {f"autocorrelation {c}, one lag": (synthetic(c), ONE_LAG) for c in (0, 0.5, 0.7, 0.9)}
    cases |= {f"autocorrelation {c}, spread": (synthetic(c), SPREAD) for c in (0.5, 0.7, 0.9)}
    cases |= {f"real, {scale}, one lag": (real(scale), ONE_LAG) for scale in ("raw", "detrended")}
    print(f"Power for +22% per SD among {TERMS} terms (target: 85% if slow or spread)")
    for name, (design, lags) in cases.items():
        rows = pd.concat([study(design, lags) for _ in range(count // 3)])
        share(name, rows["significant"].to_numpy().reshape(-1, 5).any(axis=1))
        if lags == ONE_LAG and "real" not in name:
            at = rows[rows["lag"] == 2]
            print(
                f"      at its lag: found {at.significant.mean():.1%}, mean effect "
                f"{at.effect_percent.mean():.1f}%, covered {covers(at, 'effect', 22).mean():.1%}; "
                f"total {at.total_percent.mean():.1f}%, {covers(at, 'total', 22).mean():.1%}"
            )
    print("Power for the effect that is called detectable, spread over four weeks (claimed: 80%)")
    for name, design in {
        "autocorrelation 0.5": synthetic(0.5),
        "autocorrelation 0.9": synthetic(0.9),
        "real, where one is given": real("logged"),
    }.items():
        tables = [t for _ in range(count // 5) if (t := study(design, SPREAD, None)) is not None]
        share(name, [table["significant"].any() for table in tables])
        print(f"      median stated effect {np.median([t.planted[0] for t in tables]):.0f}%")


def panel(s, count):
    def pooled(**design):
        return pooled_lag_tests(*s.panel(**design), draws=DRAWS, seed=int(s.rng.integers(2**31)))[0]

    print("A panel of real crimes and slow synthetic searches")
    rows = pd.concat(
        [pooled(effect=PANEL_EFFECT, years=PAPER_YEARS)[:5] for _ in range(count // 5)]
    )
    share(
        "+5% found among 36 terms, 40 states (target: 85%)",
        rows.significant.to_numpy().reshape(-1, 5).any(axis=1),
    )
    at = rows[rows["lag"] == 2]
    print(
        f"      mean effect {at.effect_percent.mean():.1f}%, covered "
        f"{covers(at, 'effect', 5).mean():.1%}; detectable {at.detectable_percent.median():.1f}%"
    )
    for name, design, size in (
        ("null: 40 states, 36 terms that follow the news", {"news": 1}, count // 5),
        ("null: 40 states, one term", {"terms": 1}, count // 2),
        ("null: 5 states, 4 terms", {"terms": 4, "regions": 5}, count // 2),
    ):
        false_alarms(name, [pooled(**design) for _ in range(size)])


def event(s, count):
    def at_random(counts):
        year = 52 if counts.index.name == "week" else 12
        day = counts.index[s.rng.integers(year, len(counts) - year // 2)]
        return hatecrime.event_test(counts, day).table["p_value"][0] < 0.05

    def tried(draw):
        while True:
            try:
                return at_random(draw())
            except InputError:  # too few incidents before that date
                continue

    biases = [part.counts() for part in list(s.national.split("bias").values())[:12]]
    states = [counts for state in s.states.values() if (counts := state.counts()).mean() >= 1]
    print("Random dates with p < 0.05 (target: at most 5%)")
    for name, draw in {
        "a state, 1991–2020": lambda: states[s.rng.integers(len(states))],
        "one of the 12 commonest biases, 1991–2020": lambda: biases[s.rng.integers(len(biases))],
        "a state, five years": s.crime,
        "a state, ten years by month": lambda: s.crime(120, "month"),
    }.items():
        share(name, [tried(draw) for _ in range(count // 2)])


def cnn(s, _):
    crimes = hatecrime.read_crimes(DATA / "fbi/michigan_2015_2019.csv")
    searches = s.real.set_axis(pd.date_range("2014-12-29", periods=WEEKS, freq="7D"))
    for test in (hatecrime.paper_test, hatecrime.sound_test):
        table = test(crimes, searches).table
        better, valid = table[table["gain_percent"] > 0], table[table["significant"]]
        print(
            f"{test.__name__} on Michigan, {searches.shape[1]} unrelated terms: "
            f"{better['term'].nunique()} beat the baseline of {table['baseline_mae'][0]:.2f}, "
            f"{valid['term'].nunique()} significant; gains from "
            f"{table['gain_percent'].min():.1f}% to {table['gain_percent'].max():.1f}%"
        )


def forecast(s, _):
    states = [counts for _, counts in s.counts()[PAPER_YEARS].items() if counts.mean() >= 1]
    backtests = [hatecrime.forecast_crimes(counts).backtest for counts in states]
    print(f"Backtests of 90% intervals, 2018–2019, in {len(backtests)} states")
    print(pd.concat(backtests).groupby("method")[["mae", "coverage"]].mean().round(3).to_string())


def main():
    parts = {part.__name__: part for part in (null, designs, power, panel, event, cnn, forecast)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--studies", type=int, default=1000, help="null studies of a main design")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with threadpool_limits(1):
        for name in options.parts:
            parts[name](Studies(options.seed), options.studies)


if __name__ == "__main__":
    main()
