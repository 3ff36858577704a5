"""The `hatecrime` commands. `misinfo_cli.hatecrime` has the steps that they are made of."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

import pandas as pd

from misinfo_cli import hatecrime
from misinfo_cli.api.reports import write_report
from misinfo_cli.core.options import Day, Names, PathLike, Report, as_names
from misinfo_cli.hatecrime import findings
from misinfo_cli.hatecrime.crimes.series import Crimes, Grouping
from misinfo_cli.hatecrime.crimes.unreported import warn_zero_runs
from misinfo_cli.hatecrime.inputs import Data, items
from misinfo_cli.hatecrime.options import (
    WEEKS_AFTER,
    CrimeOptions,
    LinkTest,
    SeriesOptions,
    Training,
)
from misinfo_cli.hatecrime.steps import Step
from misinfo_cli.hatecrime.trends.regions import parse_geos
from misinfo_cli.hatecrime.trends.searches import Searches, require_fresh

log = logging.getLogger(__name__)


def count_crimes(
    crimes: Data,
    *,
    step: Step = "week",
    week_start: str | None = None,
    by: Grouping | None = None,
    report: Report = None,
    **options: Unpack[CrimeOptions],
) -> pd.DataFrame:
    """The period, `count, partial, region`, and any bias or offence that it is split `by`."""
    chosen = hatecrime.read_crimes(crimes, **options)
    table = chosen.table(step, week_start)
    counts = table.set_index(step)["count"].astype(float)
    log.info(findings.describe_counts(counts))
    if starts := [f"{start:%Y-%m-%d}" for start in table[step][table["partial"]]]:
        log.info(f"Flagged as part-{step}s: {', '.join(starts)}.")
    zeros = warn_zero_runs(counts)
    if report:
        from misinfo_cli.report.hatecrime import crimes_page

        write_report(crimes_page(chosen, counts, [*chosen.caveats, zeros]), report, items(crimes))
    return chosen.table(step, week_start, by) if by else table


def crime_links(
    crimes: Data,
    searches: Data,
    test: LinkTest | None = None,
    training: Training | None = None,
    *,
    report: Report = None,
    **options: Unpack[CrimeOptions],
) -> hatecrime.Links:
    """Test each term's searches against crime at each lag: see `.table`."""
    test, training = test or LinkTest(), training or Training()
    chosen, shared = hatecrime.read_crimes(crimes, **options), _for_searches(options)
    links = (_in_a_panel if test.panel else _in_one_place)(chosen, searches, test, training, shared)
    if report:
        from misinfo_cli.report.hatecrime_links import links_page

        comparison = None
        if test.protocol == "paper":
            comparison = hatecrime.compare_models(links.paired.counts, "paper", training)
        inputs = [*items(crimes), *items(searches), *test.control]
        write_report(links_page(links, chosen, comparison), report, inputs, training.seed)
    return links


def crime_event(
    crimes: Data,
    day: Day,
    *,
    weeks: int = WEEKS_AFTER,
    exclude: Names = (),
    report: Report = None,
    **options: Unpack[CrimeOptions],
) -> hatecrime.Event:
    """Test whether crime changed after a day: see `.table`."""
    chosen = hatecrime.read_crimes(crimes, **options)
    result = hatecrime.event_test(chosen, day, weeks=weeks, exclude=as_names(exclude))
    if report:
        from misinfo_cli.report.hatecrime import event_page

        write_report(event_page(result), report, items(crimes))
    return result


def crime_forecast(
    crimes: Data,
    searches: Data | None = None,
    *,
    weeks: int = 4,
    level: float = 0.9,
    week_start: str | None = None,
    geo: str | None = None,
    report: Report = None,
    **options: Unpack[CrimeOptions],
) -> hatecrime.Forecast:
    """Forecast the weeks after the data, with a backtest: see `.table`."""
    chosen, searched, inputs = hatecrime.read_crimes(crimes, **options), None, items(crimes)
    if searches is not None:
        shared, inputs = _for_searches(options), inputs + items(searches)
        searched = hatecrime.read_searches(searches, geo=geo, prefer=chosen.region, **shared)
    result = hatecrime.forecast_crimes(
        chosen, searched, weeks=weeks, week_start=week_start, level=level
    )
    if report:
        from misinfo_cli.report.hatecrime import forecast_page

        write_report(forecast_page(result), report, inputs)
    return result


def crime_models(
    crimes: Data,
    training: Training | None = None,
    *,
    protocol: Literal["sound", "paper"] = "sound",
    week_start: str | None = None,
    report: Report = None,
    **options: Unpack[CrimeOptions],
) -> hatecrime.Comparison:
    """Compare the paper's forecasters with two plain means: see `.table`."""
    chosen, training = hatecrime.read_crimes(crimes, **options), training or Training()
    comparison = hatecrime.compare_models(chosen, protocol, training, week_start=week_start)
    if report:
        from misinfo_cli.report.hatecrime import models_page

        write_report(models_page(comparison), report, items(crimes), training.seed)
    return comparison


def stored_searches(
    store: PathLike,
    *,
    terms: Sequence[str] = (),
    geo: Names | None = None,
    step: Step = "week",
    max_age: int | None = None,
    **options: Unpack[SeriesOptions],
) -> Searches | list[Searches]:
    """A store's searches; a list if `geo` names several regions. `max_age` is in days."""
    hatecrime.Store(Path(store)).check_format()
    geos = parse_geos(as_names(geo) or None)
    if len(geos) > 1:
        regions = hatecrime.read_regional_searches(
            store, geo=geos, terms=terms, step=step, **options
        )
        found = list(regions.values())
    else:
        only = next(iter(geos), None)
        found = [hatecrime.read_searches(store, geo=only, terms=terms, step=step, **options)]
    if max_age is not None:
        for searches in found:
            require_fresh(searches, max_age)
    return found if len(geos) > 1 else found[0]


def _for_searches(options: CrimeOptions) -> SeriesOptions:
    return SeriesOptions(
        start=options.get("start"),
        end=options.get("end"),
        date_order=options.get("date_order"),
        sheet=options.get("sheet"),
        absent_as_zero=options.get("absent_as_zero", False),
    )


def _in_one_place(
    crimes: Crimes, files: Data, test: LinkTest, training: Training, shared: SeriesOptions
) -> hatecrime.Links:
    read = partial(hatecrime.read_searches, step=test.step, prefer=crimes.region, **shared)
    searches = read(files, geo=test.geo)
    if test.protocol == "paper":
        return hatecrime.paper_test(crimes, searches, test.lags, training=training)
    return hatecrime.sound_test(
        crimes,
        searches,
        test.lags,
        control=[read(file) for file in test.control],
        exclude=as_names(test.exclude),
        by=test.by,
        alpha=test.alpha,
        cnn=not test.no_cnn,
        training=training,
    )


def _in_a_panel(
    crimes: Crimes, files: Data, test: LinkTest, training: Training, shared: SeriesOptions
) -> hatecrime.Links:
    read = partial(hatecrime.read_regional_searches, step=test.step, **shared)
    return hatecrime.panel_test(
        crimes,
        read(files, geo=as_names(test.geo) or None),
        test.lags,
        control=read(test.control) if test.control else None,
        exclude=as_names(test.exclude),
        alpha=test.alpha,
        seed=training.seed,
    )
