"""Progress callbacks. The library reports; whoever calls it decides what to show.

Notes for the user go through `logging`, under the `misinfo_cli` logger.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Any

Tracker = Callable[[Iterable[Any], str, int | None], Iterator[Any]]

tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate over `items`, telling the current tracker, if there is one, of each step."""
    show = tracker.get()
    if show is None or not description:
        return iter(items)
    return show(items, description, len(items) if isinstance(items, Sized) else total)
