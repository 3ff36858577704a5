"""A stand-in for Google Trends on the loopback interface, with synthetic searches."""

import json
import threading
import zlib
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytrends.request

WEEKS = pd.date_range("2004-01-04", "2040-01-01", freq="7D")

JSON = {"Content-Type": "application/json; charset=UTF-8"}
HTML = {"Content-Type": "text/html; charset=utf-8"}
LIMITED = (429, HTML, b"<html><title>Error 429</title></html>")
SORRY = (302, HTML | {"Location": "/sorry/index?continue=x"}, b"")
BROKEN = (500, {}, b"")
REFUSED = (400, HTML, b"<html>Bad request</html>")
HANG_UP = (0, {}, b"")


def timeline_reply(points):
    body = json.dumps({"default": {"timelineData": points, "averages": []}})
    return 200, JSON, f")]}}',\n{body}".encode()


EMPTY = timeline_reply([])


def truth(term):
    """A term's real weekly searches: a rise, a season and noise."""
    random, time = np.random.default_rng(zlib.crc32(term.lower().encode())), np.arange(len(WEEKS))
    logs = time / 800 + 0.3 * np.sin(time / 8.3) + random.normal(0, 0.25, len(time))
    return pd.Series(np.exp(logs), WEEKS)


def point_pytrends_at(url, assign=setattr):
    """Replace every address that pytrends has, the cookie's too."""
    old, client = pytrends.request.BASE_TRENDS_URL, pytrends.request.TrendReq
    for name in [name for name in vars(client) if name.endswith("_URL")]:
        assign(client, name, getattr(client, name).replace(old, url))
    assign(pytrends.request, "BASE_TRENDS_URL", url)


class Server(ThreadingHTTPServer):
    """`faults[stage, term]` lists replies to give first; a callable one is called."""

    def __init__(self, today):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/trends"
        self.today = today
        self.faults, self.asked, self.paths, self.cookies = {}, [], [], []
        self.noise, self.random = 0.0, np.random.default_rng(0)
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def terms(self):
        return [item["keyword"] for item in self.asked]

    def handle_error(self, request, client_address):
        """A killed client leaves a broken pipe."""

    def answer(self, path, query):
        self.paths.append(path)
        if path.endswith("/api/explore"):
            (item,) = json.loads(query["req"][0])["comparisonItem"]
            self.asked.append(item)
            widgets = [{"id": "TIMESERIES", "token": "T", "request": item}]
            usual = 200, JSON, f")]}}'\n{json.dumps({'widgets': widgets})}".encode()
            return self._fault("explore", item["keyword"]) or usual
        if path.endswith("/multiline"):
            item = json.loads(query["req"][0])
            return self._fault("data", item["keyword"]) or timeline_reply(self._points(item))
        return self._fault("cookie", None) or (404, HTML | {"Set-Cookie": "NID=1; path=/"}, b"")

    def _fault(self, stage, term):
        waiting = self.faults.get((stage, term))
        reply = waiting.pop(0) if waiting else None
        return reply() if callable(reply) else reply

    def _points(self, item):
        start, end = map(date.fromisoformat, item["time"].split())
        series = truth(item["keyword"])[str(start) : str(end)]
        if (end - start).days < 270:
            series = series.resample("D").ffill()
        elif (end - start).days > 1889:
            series = series.resample("MS").mean()
        series = series * self.random.lognormal(0, self.noise, len(series))
        return [
            {
                "time": str(int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())),
                "value": [round(value)],
                "hasData": [True],
                "formattedValue": [str(round(value) or "<1")],
            }
            | ({"isPartial": True} if day.date() + timedelta(7) >= self.today() else {})
            for day, value in (100 * series / series.max()).items()
        ]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if "/api/" in address.path:
            self.server.cookies.append(self.headers["Cookie"])
        status, headers, body = self.server.answer(address.path, parse_qs(address.query))
        if status:
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
