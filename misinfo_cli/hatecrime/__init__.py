"""Do Google searches predict hate crime? Series, tests and forecasts.

Every function takes its crimes and searches as a path, a Series or a DataFrame, or as what
`read_crimes` and `read_searches` return. Each is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from misinfo_cli.hatecrime.crimes import Crimes, read_crimes
    from misinfo_cli.hatecrime.events import Event, event_test
    from misinfo_cli.hatecrime.findings import describe_event, describe_links
    from misinfo_cli.hatecrime.fits import Training
    from misinfo_cli.hatecrime.forecast import Forecast, forecast_crimes
    from misinfo_cli.hatecrime.links import Links, panel_test, paper_test, sound_test
    from misinfo_cli.hatecrime.models import Comparison, compare_models
    from misinfo_cli.hatecrime.pairing import weekly_counts
    from misinfo_cli.hatecrime.significance import lag_tests
    from misinfo_cli.hatecrime.synthetic import synthetic_study
    from misinfo_cli.hatecrime.trends.fetch import fetch
    from misinfo_cli.hatecrime.trends.importing import import_files
    from misinfo_cli.hatecrime.trends.searches import (
        Searches,
        read_regional_searches,
        read_searches,
    )
    from misinfo_cli.hatecrime.trends.store import Store

__all__ = [
    "Comparison", "Crimes", "Event", "Forecast", "Links", "Searches", "Store", "Training",
    "compare_models", "describe_event", "describe_links", "event_test", "fetch", "forecast_crimes",
    "import_files", "lag_tests", "panel_test", "paper_test", "read_crimes",
    "read_regional_searches", "read_searches", "sound_test", "synthetic_study", "weekly_counts",
]  # fmt: skip

#: Where to look for a name, the quickest to import first.
_MODULES = (
    "crimes", "trends.store", "trends.searches", "pairing", "significance", "links", "findings",
    "synthetic", "trends.importing", "fits", "events", "trends.fetch", "forecast", "models",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if value := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
