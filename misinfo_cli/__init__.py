"""Tools for people who study misinformation."""

__version__ = "0.2.0"


def __getattr__(name: str) -> type:
    """The estimators, which take a second to import, are imported when asked for."""
    if name not in ("StudyClassifier", "StudyFeatures"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("misinfo_cli.estimators"), name)
