"""Messages and progress bars, all on stderr."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from misinfo_cli.core.errors import with_flags
from misinfo_cli.core.progress import tracker

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("misinfo_cli")

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    """Write a line to stderr."""
    sys.stderr.write(printable(message) + "\n")


def configure(*, quiet: bool, debug: bool) -> None:
    """Route the library's notes and progress for one command."""
    log.handlers = [_Handler()]
    log.propagate = False
    log.setLevel(logging.DEBUG if debug else logging.ERROR if quiet else logging.INFO)
    tracker.set(_bar if sys.stderr.isatty() and not quiet else None)
    if not debug:
        logging.lastResort = logging.NullHandler()
        if not os.environ.get("PYTHONWARNINGS"):
            warnings.simplefilter("ignore")
            os.environ["PYTHONWARNINGS"] = "ignore"  # for the workers


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "Warning: " if record.levelno >= logging.WARNING else ""
        say(kind + with_flags(record.getMessage()))


@cache
def _bars() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)


def _bar(items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
    from rich.markup import escape

    bars = _bars()
    task = bars.add_task(escape(printable(description)), total=total)
    bars.start()
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()
