"""Put the website's downloads and plain tables into a store."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names, PathLike
from misinfo_cli.hatecrime.inputs import Data, items, name_of
from misinfo_cli.hatecrime.trends.exports import FileOptions, read_exports
from misinfo_cli.hatecrime.trends.pulls import OWN_UNITS, WEB, Pull, term_key
from misinfo_cli.hatecrime.trends.regions import UNKNOWN, parse_geo
from misinfo_cli.hatecrime.trends.searches import first_weekday, in_region
from misinfo_cli.hatecrime.trends.store import Store, as_store, pull_id

log = logging.getLogger(__name__)


def import_files(
    store: Store | PathLike,
    inputs: Data,
    *,
    geo: str | None = None,
    date_order: str | None = None,
    keep_last: bool = False,
    absent_as_zero: bool = False,
    kind: str | None = None,
    sheet: Names | None = None,
) -> list[Pull]:
    """Add the files that the store lacks, and return their pulls. One bad file stops them all.

    A download does not say its `kind` of search, such as `news` or `youtube`.
    """
    store, geo = as_store(store), parse_geo(geo) if geo else None
    kind = None if kind == "web" else kind
    options = FileOptions(geo, date_order, keep_last, absent_as_zero, kind, sheet=sheet)
    files = list(read_exports(items(inputs), options))
    if not files:
        raise InputError(f"{name_of(inputs)} holds no timeline.")
    for pull, _ in files:
        if geo and (others := _regions([pull]) - {geo}):
            raise InputError(f"{pull.id} is from {', '.join(sorted(others))}, not from {geo}.")
    with store.writing():
        held = {pull.id: pull for pull in store.pulls()}
        new: dict[str, tuple[Pull, bytes]] = {}
        for pull, original in files:
            id = _content_id(pull)
            if id in held:
                _check_same(pull, held[id], keep_last)
                log.info("%s is in the store already, as %s.", pull.id, id)
            else:
                held[id], new[id] = pull, (pull, original)
        _check_fit([pull for pull, _ in new.values()], list(held.values()))
        for id, (pull, original) in new.items():
            store.add(replace(pull, id=id), original)
            _describe(pull, id, list(held.values()))
    return [replace(pull, id=id) for id, (pull, _) in new.items()]


def _content_id(pull: Pull) -> str:
    """The same points have the same id, whatever the file's name and however it was saved."""
    points = [
        (term_key(line.term), line.dates.astype(str).tolist(), line.values.tolist())
        for line in pull.timelines
    ]
    # Two files of nothing but zeros are equal, and may still be of two regions.
    empty_in = sorted(_regions([pull])) if not any(dates for _, dates, _ in points) else []
    return pull_id("import", sorted(points), empty_in)


def _regions(held: Sequence[Pull]) -> set[str]:
    return {timeline.geo for pull in held for timeline in pull.timelines}


def _check_same(file: Pull, stored: Pull, keep_last: bool) -> None:
    partial = [sum(line.partial.sum() for line in pull.timelines) for pull in (file, stored)]
    if keep_last and partial[0] < partial[1]:
        raise InputError(
            f"{file.id} was imported without `keep_last=True`. Remove {stored.id} first."
        )
    if file.timelines[0].measure not in (WEB, OWN_UNITS, stored.timelines[0].measure):
        raise InputError(f"{file.id} was imported as another kind. Remove {stored.id} first.")
    if _regions([file]) not in ({UNKNOWN}, _regions([stored])):
        raise InputError(
            f"{file.id} has the same points as {stored.id}, whose region is "
            f"{', '.join(sorted(_regions([stored])))}. If that is wrong, remove that pull first."
        )


def _check_fit(new: Sequence[Pull], together: Sequence[Pull]) -> None:
    """Refuse what would keep `show` from working."""
    known = sorted(_regions(together) - {UNKNOWN})
    for pull in new:
        if known and UNKNOWN in _regions([pull]):
            raise InputError(
                f"{pull.id} names no region, and the store has some. Give it one, "
                f"such as `geo=` {known[0]}."
            )
    for geo in _regions(new):
        first_weekday(in_region(together, geo, "the store"))


def _describe(pull: Pull, id: str, held: Sequence[Pull]) -> None:
    geos = ", ".join(sorted(_regions([pull])))
    terms = len({line.term for line in pull.timelines})
    log.info("Stored %s as %s: %d term(s), region %s.", pull.id, id, terms, geos)
    measures = defaultdict(set)
    for line in (line for each in held for line in each.timelines):
        measures[term_key(line.term), line.geo].add(line.measure)
    if apart := [
        line.term for line in pull.timelines if len(measures[term_key(line.term), line.geo]) > 1
    ]:
        log.warning(
            "%s is in other units, or of another category or kind of search, than what the store "
            "has of %s. `show` gives each its own column.",
            pull.id,
            ", ".join(apart),
        )
    if rare := [line.term for line in pull.timelines if not len(line.dates)]:
        log.warning("%s has too few searches for: %s.", pull.id, ", ".join(rare))
    if pull.timelines[0].step == "month":
        log.info("%s is monthly, which `show` and `test` take with `step='month'`.", pull.id)
