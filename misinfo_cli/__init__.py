"""Tools for people who study misinformation."""

import os

__version__ = "0.2.0"

# Both libraries report to their makers unless this is set before they are imported. Every worker
# imports this package first, also on a cluster.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> type:
    """The estimators, which take a second to import, are imported when asked for."""
    if name not in ("StudyClassifier", "StudyFeatures"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("misinfo_cli.estimators"), name)
