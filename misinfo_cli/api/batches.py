"""A function that yields a table in batches, as one that returns the whole table."""

import functools
from collections.abc import Callable, Iterator

import pandas as pd


def whole[**P](batches: Callable[P, Iterator[pd.DataFrame]]) -> Callable[P, pd.DataFrame]:
    """Return a function with the same parameters, which joins the batches."""

    @functools.wraps(batches, assigned=["__doc__", "__module__"])
    def table(*arguments: P.args, **named: P.kwargs) -> pd.DataFrame:
        return pd.concat(batches(*arguments, **named), ignore_index=True)

    return table
