"""Which terms' searches are linked to crime: in one place, in a panel, or by the paper's rule."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.wording import first_few
from misinfo_cli.hatecrime.crimes.series import CrimeData, Crimes, as_crimes
from misinfo_cli.hatecrime.inference.predictors import DEFAULT_LAGS, check_lags
from misinfo_cli.hatecrime.inference.significance import lag_tests
from misinfo_cli.hatecrime.inputs import Data, Span
from misinfo_cli.hatecrime.options import Training
from misinfo_cli.hatecrime.pairing import FEWEST_INCIDENTS, Paired, is_too_rare, pair, pair_regions
from misinfo_cli.hatecrime.steps import Step, step_of
from misinfo_cli.hatecrime.trends.searches import (
    SearchData,
    Searches,
    as_searches,
    read_regional_searches,
)

log = logging.getLogger(__name__)

type RegionalData = Mapping[str, Searches] | Data

_FIRST_COLUMNS = [
    "term", "lag", "mae", "baseline_mae", "p_value", "p_adjusted", "significant", "gain_percent"
]  # fmt: skip
_ESTIMATES = ["correlation", "effect_percent", "detectable_percent", "effect_low", "effect_high"]


@dataclass(frozen=True, eq=False)
class Links:
    """A row for each term and lag, with the data that they came from."""

    table: pd.DataFrame
    #: In a panel, the regions' total crime and mean searches.
    paired: Paired
    protocol: Literal["sound", "paper"]
    #: The chance of any false alarm that was allowed. The paper's rule has none.
    alpha: float | None = None
    #: The column of the table that splits it, such as `bias`.
    by: str | None = None
    #: In a panel: `term, lag, region, effect_percent, effect_low, effect_high`.
    regions: pd.DataFrame | None = None


def sound_test(
    crimes: CrimeData,
    searches: SearchData,
    lags: Sequence[int] = DEFAULT_LAGS,
    *,
    step: Step = "week",
    control: SearchData | Sequence[Searches] | None = None,
    exclude: Sequence[Span] | str = (),
    by: Literal["bias", "offence"] | None = None,
    alpha: float = 0.05,
    cnn: bool = True,
    seed: int = 0,
    training: Training | None = None,
) -> Links:
    """P-values that are adjusted over the grid, beside the CNN's gain on weeks it never saw.

    `training` says how to train the CNN, and its seed then stands for `seed`.
    """
    chosen, seed = as_crimes(crimes), training.seed if training else seed
    searched = as_searches(searches, step, chosen.region)
    step = step_of(searched.table.index)
    given = control if isinstance(control, list | tuple) else [] if control is None else [control]
    controls = [as_searches(each, step, chosen.region) for each in given]
    paired = pair(chosen, searched, controls, exclude)
    counts = _groups(chosen, paired.counts, by) if by else paired.counts
    with threadpool_limits(1):
        table = lag_tests(
            counts, paired.searches, lags, controls=paired.controls, alpha=alpha, seed=seed
        )
    if cnn and (by or step != "week" or paired.counts.hasnans):
        log.info("The CNN needs one unbroken weekly series, so its columns are empty.")
    elif cnn:
        from misinfo_cli.hatecrime.forecasting.cnn_grid import cnn_errors

        errors = cnn_errors(paired, lags, "sound", training or Training(seed=seed))
        table = table.merge(errors, on=["term", "lag"])
    table = table.rename(columns={"group": by})
    return Links(_ordered(table, [*([by] if by else []), *_ESTIMATES]), paired, "sound", alpha, by)


def panel_test(
    crimes: CrimeData,
    searches: RegionalData,
    lags: Sequence[int] = DEFAULT_LAGS,
    *,
    step: Step = "week",
    control: RegionalData | None = None,
    exclude: Sequence[Span] | str = (),
    alpha: float = 0.05,
    seed: int = 0,
) -> Links:
    """The regions pooled, each with its own searches, and without what moves them all at once."""
    from misinfo_cli.hatecrime.inference.panel import pooled_lag_tests

    controls = {} if control is None else _by_region(control, step)
    paired = pair_regions(as_crimes(crimes), _by_region(searches, step), controls, exclude)
    with threadpool_limits(1):
        table, regions = pooled_lag_tests(
            paired.counts, paired.searches, lags, controls=paired.controls, alpha=alpha, seed=seed
        )
    means = pd.concat(paired.searches.values()).groupby(level=0).mean()
    total = paired.counts.sum(axis=1, min_count=1)
    overall = Paired(total, means, paired.caveats, next(iter(paired.controls.values()), None))
    return Links(_ordered(table, _ESTIMATES), overall, "sound", alpha, regions=regions)


def paper_test(
    crimes: CrimeData,
    searches: SearchData,
    lags: Sequence[int] = DEFAULT_LAGS,
    *,
    training: Training | None = None,
) -> Links:
    """The paper's rule: `significant` beats the baseline, and three refits on shuffled searches."""
    from misinfo_cli.hatecrime.forecasting.cnn_grid import cnn_errors, with_permutations

    chosen, training = as_crimes(crimes), training or Training()
    paired = pair(chosen, as_searches(searches, "week", chosen.region), unbroken=True)
    check_lags(lags, paired.counts.index)
    table = with_permutations(cnn_errors(paired, lags, "paper", training), paired, training)
    return Links(_ordered(table), paired, "paper")


def _by_region(searches: RegionalData, step: Step) -> Mapping[str, Searches]:
    if isinstance(searches, Mapping):
        return searches
    return read_regional_searches(searches, step=step)


def _groups(crimes: Crimes, total: pd.Series, by: Literal["bias", "offence"]) -> pd.DataFrame:
    """A column for each group that has enough incidents, over the total's known periods."""
    step, weekday = step_of(total.index), total.index[0].weekday()
    groups = {
        name: part.counts(step, weekday).reindex(total.index).where(total.notna())
        for name, part in crimes.split(by).items()
    }
    rare = [name for name, counts in groups.items() if is_too_rare(counts)]
    if len(rare) == len(groups):
        raise InputError(f"No {by} has the {FEWEST_INCIDENTS} incidents that a test needs.")
    if rare:
        log.info("Not tested, with under %d incidents: %s.", FEWEST_INCIDENTS, first_few(rare))
    return pd.DataFrame(groups).drop(columns=rare)


def _ordered(table: pd.DataFrame, following: Sequence[str] = ()) -> pd.DataFrame:
    last = ["note"] if "note" in table else []
    names = dict.fromkeys([*_FIRST_COLUMNS, *following, *table.columns.drop(last), *last])
    return table.reindex(columns=list(names), fill_value=np.nan)
