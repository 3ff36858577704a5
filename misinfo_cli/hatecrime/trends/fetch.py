"""Bring a store up to date.

The store is its own journal: a request that it has an answer to is not made again, and the rest
go in the order of how long they have waited. So a run that stopped, for whatever cause and however
long ago, is taken up at the term where it stopped.
"""

import calendar
import logging
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import numpy as np

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.options import PathLike
from misinfo_cli.core.progress import track
from misinfo_cli.core.wording import strings
from misinfo_cli.hatecrime.inputs import parse_span
from misinfo_cli.hatecrime.trends import pulls, queries
from misinfo_cli.hatecrime.trends.google import BadReplyError, Cookie, Google, TimelineRequest
from misinfo_cli.hatecrime.trends.pulls import WEB, Pull, Timeline, term_key
from misinfo_cli.hatecrime.trends.queries import PAPER_TERMS, checked
from misinfo_cli.hatecrime.trends.regions import UNKNOWN, parse_geos
from misinfo_cli.hatecrime.trends.searches import first_weekday
from misinfo_cli.hatecrime.trends.store import Store, as_store, pull_id
from misinfo_cli.hatecrime.trends.zeros import false_zeros

log = logging.getLogger(__name__)

PAPER_GEO = "US-MI"

#: After this long, a reply with a partial week is worth asking for again.
_PARTIAL_LASTS = timedelta(days=2)
#: So many bad replies in a row, or terms with nothing but empty ones, are Google's fault.
_TOO_MANY = 3
#: So many replies with false zeros are all that Google is going to give.
_MOST_WITH_ZEROS = 3
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class Fetched:
    """What a run did."""

    added: int = 0
    #: Requests that had too few searches.
    empty: list[TimelineRequest] = field(default_factory=list)
    #: Requests that failed without stopping the run.
    failed: list[tuple[TimelineRequest, Exception]] = field(default_factory=list)


def fetch(
    store: Store | PathLike,
    terms: Sequence[str] | str | None = None,
    *,
    geo: Sequence[str] | str | None = None,
    start: date | str | None = None,
    end: date | str | None = None,
    samples: int = 1,
    pause: float = 10,
    retries: int = 3,
) -> Fetched:
    """Ask Google for what the store lacks: `samples` pulls of each term, region and window.

    Without `terms`, they are the paper's. Without `start`, it covers five years and all that the
    store holds, so that no gap is left.
    """
    store, geos = as_store(store), parse_geos(geo)
    terms = checked(strings(PAPER_TERMS if terms is None else terms))
    start, end = (day.date() if day else None for day in parse_span(start, end))
    saturday = queries.last_saturday(end, pulls.now().date())
    spans = queries.windows(start, saturday) if start else None
    with store.writing():
        held = store.pulls()
        geos = geos or [_only_region(held, store)]
        history = _History(held, geos)
        spans = spans or queries.windows(history.default_start(saturday), saturday)
        # Term by term, so that a run that stops leaves some terms whole for a panel.
        requests = [
            TimelineRequest(term, geo, *span) for term in terms for geo in geos for span in spans
        ]
        due = history.due(requests, samples)
        places = geos[0] if len(geos) == 1 else f"{len(geos)} regions"
        covered = f"{len(terms)} term(s) in {places}, {spans[0][0]} to {spans[-1][1]}"
        if due:
            log.info("Making %d request(s) for %s.", len(due), covered)
        else:
            log.info("Up to date: %s. `samples=` %d adds a sample.", covered, samples + 1)
        done = _run(due, Google(pause, retries, Cookie(store.path / ".cookie")), store, history)
    _conclude(done, requests, history)
    return done


class _History:
    """What a store knows of some regions."""

    def __init__(self, held: Sequence[Pull], geos: Sequence[str]) -> None:
        self._geos = geos
        self._by_term: dict[tuple[str, str], list[tuple[Pull, Timeline]]] = defaultdict(list)
        for pull in held:
            self.add(pull)
        lines = ((pull, line) for pull in held for line in pull.timelines)
        self._held = [(pull, line) for pull, line in lines if line.geo in geos]
        if first_weekday((pull.id, line) for pull, line in self._held) != calendar.SUNDAY:
            raise InputError(
                "The store's weeks don't start on Sunday, as Google's do. Use another."
            )

    def add(self, pull: Pull) -> None:
        for line in pull.timelines:
            if line.geo in self._geos and line.step != "month" and line.measure == WEB:
                self._by_term[term_key(line.term), line.geo].append((pull, line))

    def default_start(self, saturday: date) -> date:
        firsts = [
            line.dates[0].item()
            for pairs in self._by_term.values()
            for _, line in pairs
            if len(line.dates)
        ]
        return min([saturday + timedelta(days=1) - queries.WINDOW, *firsts])

    def due(self, requests: Sequence[TimelineRequest], samples: int) -> list[TimelineRequest]:
        """Every term's first sample comes before any term's second."""
        waiting = sorted(requests, key=self._last_asked)
        answers = {request: self.answers(request) for request in waiting}
        return [each for count in range(samples) for each in waiting if answers[each] <= count]

    def answers(self, request: TimelineRequest) -> int:
        """Pulls made by this request, but for those that are empty or have false zeros."""
        made = [
            line
            for pull, line in self._pulls(request)
            if _span(request).items() <= pull.request.items()
            and len(line.dates) > 0
            and (not line.partial.any() or pulls.now() - pull.time < _PARTIAL_LASTS)
        ]
        faulty = sum(self.has_false_zeros(request, line) for line in made)
        return len(made) - faulty + faulty // _MOST_WITH_ZEROS

    def has_searches(self, request: TimelineRequest) -> bool:
        """Whether Google has given searches in these weeks before."""
        start, end = np.datetime64(request.start), np.datetime64(request.end)
        return any(
            (line.values[(line.dates >= start) & (line.dates <= end)] >= 1).any()
            for pull, line in self._pulls(request)
            if pull.source == "fetch"
        )

    def has_false_zeros(self, request: TimelineRequest, timeline: Timeline) -> bool:
        """Whether a reply has a block of zeros that is not to be believed."""
        return bool(false_zeros(timeline, [line for _, line in self._pulls(request)]).any())

    def _pulls(self, request: TimelineRequest) -> list[tuple[Pull, Timeline]]:
        return self._by_term[term_key(request.term), request.geo]

    def _last_asked(self, request: TimelineRequest) -> tuple[datetime, datetime]:
        """When the term was last asked for from this start, then from any."""
        fetched = [p for p, _ in self._pulls(request) if p.source == "fetch"]
        same = [pull for pull in fetched if pull.request["from"] == str(request.start)]
        return (same[-1].time if same else _NEVER), (fetched[-1].time if fetched else _NEVER)


def _only_region(held: Sequence[Pull], store: Store) -> str:
    present = sorted({timeline.geo for pull in held for timeline in pull.timelines})
    choices = present or [PAPER_GEO]
    if len(choices) > 1 or choices == [UNKNOWN]:
        raise InputError(
            f"Give `geo=` the regions to fetch for {store.path}, such as US-MI or states."
        )
    return choices[0]


def _span(request: TimelineRequest) -> dict[str, str]:
    return {"from": str(request.start), "to": str(request.end)}


def _run(
    due: Sequence[TimelineRequest], google: Google, store: Store, history: _History
) -> Fetched:
    done, bad_in_a_row = Fetched(), 0
    for place, request in enumerate(track(due, "Fetching")):
        if request in done.empty or request in dict(done.failed):
            continue
        try:
            timeline, body = google.timeline(request)
        except (InputError, TryLaterError) as error:
            bad_in_a_row += 1
            if isinstance(error, InputError | BadReplyError) and bad_in_a_row < _TOO_MANY:
                done.failed.append((request, error))
                continue
            raise (InputError if isinstance(error, InputError) else TryLaterError)(
                f"{error}. Stopped at {request.term!r} in {request.geo} with {done.added} pull(s) "
                f"stored and {len(due) - place + len(done.failed)} to go; the next run resumes."
            ) from error
        bad_in_a_row = 0
        if not len(timeline.dates) and history.has_searches(request):
            done.failed.append((request, BadReplyError("Empty, though it has had searches before")))
            continue
        pull = _pull(request, timeline)
        store.add(pull, body)
        history.add(pull)
        if history.has_false_zeros(request, timeline) and not history.answers(request):
            why = "Google's reply has a block of false zeros, which is kept out of the series"
            done.failed.append((request, BadReplyError(why)))
        elif len(timeline.dates):
            done.added += 1
        else:
            done.empty.append(request)
    return done


def _pull(request: TimelineRequest, timeline: Timeline) -> Pull:
    asked = {"term": request.term, "geo": request.geo, **_span(request)}
    # One record of "too few searches" does for a request, however often it is repeated.
    sample = secrets.token_hex() if len(timeline.dates) else ""
    return Pull(pull_id("fetch", asked, sample), pulls.now(), "fetch", asked, [timeline])


def _conclude(done: Fetched, requests: Sequence[TimelineRequest], history: _History) -> None:
    if done.added:
        log.info("Stored %d pull(s).", done.added)
    has_any = {(request.term, request.geo) for request in requests if history.answers(request)}
    rare = list(dict.fromkeys(request.term for request in done.empty))
    if len(rare) >= _TOO_MANY and not has_any:
        raise TryLaterError(
            f"Google gave nothing for any term ({', '.join(rare)}). Either that is a passing "
            f"fault, or all have too few searches in {done.empty[0].geo}."
        )
    for geo in dict.fromkeys(request.geo for request in done.empty):
        named = [
            f"{each.term} ({each.start} to {each.end})"
            if (each.term, geo) in has_any
            else each.term
            for each in done.empty
            if each.geo == geo
        ]
        log.warning("Too few searches in %s: %s.", geo, ", ".join(dict.fromkeys(named)))
    if done.failed:
        causes = "; ".join(
            dict.fromkeys(f"{each.term!r} in {each.geo}: {why}" for each, why in done.failed)
        )
        is_wrong = any(isinstance(why, InputError) for _, why in done.failed)
        raise (InputError if is_wrong else TryLaterError)(
            f"{causes}. What the store held is untouched, and the next run asks again."
        )
