"""The one module that knows pytrends and Google's replies."""

import io
import json
import logging
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import requests
import tenacity
from pytrends.exceptions import ResponseError
from pytrends.request import TrendReq

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.hatecrime.states import WORLD
from misinfo_cli.hatecrime.trends import pulls
from misinfo_cli.hatecrime.trends.pulls import TRACE, Timeline
from misinfo_cli.hatecrime.trends.zeros import false_zeros

#: Google's lasts six months.
_LASTS = timedelta(days=170)

log = logging.getLogger(__name__)

_COOKIE = "NID"
_TIMEOUTS = (10, 60)
#: A longer wait is left to the next run, so that the store's lock is not held for hours.
_LONGEST_WAIT = 900


@dataclass(frozen=True)
class Cookie:
    """A file that only its owner can read. Losing it costs one request."""

    path: Path

    def value(self) -> str | None:
        """The cookie, unless there is none or it has expired."""
        try:
            kept = json.loads(self.path.read_bytes())
            is_fresh = pulls.now() - datetime.fromisoformat(kept["time"]) < _LASTS
            return str(kept["value"]) if is_fresh else None
        except OSError, LookupError, TypeError, ValueError:
            return None

    def keep(self, value: str) -> None:
        """Remember a cookie that Google has set."""
        self.forget()
        self.path.touch(0o600)
        self.path.write_text(json.dumps({"value": value, "time": pulls.now().isoformat()}))

    def forget(self) -> None:
        """Start a new session with the next request."""
        self.path.unlink(missing_ok=True)


class RateLimitError(TryLaterError):
    """Google wants fewer requests. `wait` is the seconds that it asked for, if it did."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__("Google is limiting requests")
        asked = response.headers.get("Retry-After", "")
        self.wait = int(asked) if asked.isdecimal() else 0


class UnreachableError(TryLaterError):
    """No reply came."""


class BadReplyError(TryLaterError):
    """A reply came, but not with the data. Other terms may fare better."""


@dataclass(frozen=True)
class TimelineRequest:
    """One term, so that a popular one can't round it to zero, from a Sunday to a Saturday."""

    term: str
    geo: str
    start: date
    end: date


class _Client(TrendReq):
    """Asks for a cookie only if there is none, since Google refuses new sessions sooner."""

    def __init__(self, cookie: Cookie, inspect: Callable[..., None]) -> None:
        self._cookie = cookie
        super().__init__(timeout=_TIMEOUTS, requests_args={"hooks": {"response": inspect}})

    def GetGoogleCookie(self) -> dict[str, str]:
        value = self._cookie.value()
        return {_COOKIE: value} if value else super().GetGoogleCookie()


class Google:
    """Asks for timelines, `pause` seconds apart, and backs off `retries` times on a fault."""

    def __init__(self, pause: float, retries: int, cookie: Cookie) -> None:
        self._pause, self._retries, self._cookie = pause, retries, cookie
        self._has_asked = False
        self._body = b""

    def timeline(self, request: TimelineRequest) -> tuple[Timeline, bytes]:
        """The weekly points, and the reply as it came."""
        timeline, body = self._paced(request)
        if not len(timeline.dates) or false_zeros(timeline).any():  # either may be a passing fault
            again = self._paced(request)
            timeline, body = again if len(again[0].dates) else (timeline, body)
        return timeline, body

    def _paced(self, request: TimelineRequest) -> tuple[Timeline, bytes]:
        if self._has_asked:
            time.sleep(self._pause)
        self._has_asked = True
        # pytrends' own retries crash on urllib3 2.
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, TryLaterError) and _asked(error) <= _LONGEST_WAIT
            ),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=self._back_off,
            before_sleep=_tell_of_wait,
            reraise=True,
        )
        return retrying(self._ask, request)

    def _back_off(self, state: tenacity.RetryCallState) -> float:
        doubled = min(self._pause * 2**state.attempt_number, _LONGEST_WAIT)
        return max(doubled, _asked(_error(state)))

    def _ask(self, request: TimelineRequest) -> tuple[Timeline, bytes]:
        try:
            with redirect_stdout(io.StringIO()):  # pytrends prints when a proxy fails
                client = _Client(self._cookie, self._inspect)
                client.geo = "" if request.geo == WORLD else request.geo
                client.build_payload([request.term], timeframe=f"{request.start} {request.end}")
                client.interest_over_time()
            timeline = _parse(self._body, request)
        except ResponseError as error:
            raise _refusal(error.response) from error
        except requests.RequestException as error:
            cause = type(error).__name__
            raise UnreachableError(f"Google could not be reached ({cause})") from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise BadReplyError("Google's reply could not be read") from error
        return timeline, self._body

    def _inspect(self, response: requests.Response, **_: Any) -> None:
        """Keep the bytes, which pytrends drops, and stop before a redirect to the captcha."""
        is_api = "/api/" in response.url
        if value := response.cookies.get(_COOKIE):
            self._cookie.keep(value)
        elif is_api and response.status_code in (401, 403):
            self._cookie.forget()
        if "/sorry" in response.headers.get("Location", ""):
            if is_api:
                raise RateLimitError(response)
            del response.headers["Location"]  # the data may be served without a cookie
        elif is_api and response.status_code >= 400:
            # pytrends fails on an error that has no Content-Type.
            raise _refusal(response)
        self._body = response.content


def _refusal(response: requests.Response) -> Exception:
    if response.status_code == 429:
        return RateLimitError(response)
    if response.status_code == 400:
        return InputError("Google refused the request; check the term and `geo=`")
    return BadReplyError(f"Google answered {response.status_code} without data")


def _parse(body: bytes, request: TimelineRequest) -> Timeline:
    """pytrends' table has `<1` as 0, so the points are read from the reply itself."""
    points = json.loads(body[body.index(b"{") :])["default"]["timelineData"]
    seconds = np.array([int(point["time"]) for point in points], "datetime64[s]")
    dates = seconds.astype("datetime64[D]")
    if (np.diff(dates) != np.timedelta64(7, "D")).any():
        raise BadReplyError("Google's reply is not weekly")
    values = [
        TRACE if point.get("formattedValue", [""])[0].startswith("<") else point["value"][0]
        for point in points
    ]
    partial = [point.get("isPartial", False) for point in points]
    return Timeline.of(request.term, request.geo, "week", dates, values, partial)


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _asked(error: BaseException | None) -> int:
    return error.wait if isinstance(error, RateLimitError) else 0


def _tell_of_wait(state: tenacity.RetryCallState) -> None:
    log.info("%s. Trying again in %.0f s.", _error(state), state.upcoming_sleep)
