import json
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from misinfo_cli.hatecrime.trends.store import Store
from misinfo_cli.io.files.scratch import scratch_folder
from tests.hatecrime.trends import server
from tests.hatecrime.trends.server import EMPTY, LIMITED, timeline_reply, truth

ABC = ("--term", "a", "--term", "b", "--term", "c")
PAPER = ("--from", "2015-01-01", "--to", "2019-12-31")


@pytest.fixture
def fetch(trends):
    return lambda *arguments: trends("fetch", "--pause", 0, "--retries", 0, *arguments)


def error_against_truth(table, term):
    """The largest error, as a share of the peak."""
    real = truth(term)[pd.to_datetime(table["week"])].to_numpy()
    return np.abs(table[term] * real.sum() / table[term].sum() - real).max() / real.max()


def test_the_papers_terms_and_weeks_take_one_request_each(fetch, trends, google):
    quiet = fetch(*PAPER, "--quiet")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    table = trends("show").table
    assert list(table) == ["week", *google.terms]
    assert table.shape == (262, 17)
    assert google.asked[-1] == {
        "keyword": "taqiya + taqiyya",
        "time": "2014-12-28 2020-01-04",
        "geo": "US-MI",
    }
    assert error_against_truth(table, "pizzagate") < 0.01


def test_a_pull_keeps_its_reply_time_region_and_request(fetch, google, store):
    points = [
        {"time": "1420329600", "value": [0], "formattedValue": ["<1"]},
        {"time": "1420934400", "value": [100], "formattedValue": ["100"]},
        {"time": "1421539200", "value": [7], "formattedValue": ["7"], "isPartial": True},
    ]
    google.faults["data", "a"] = [reply := timeline_reply(points)]
    fetch("--term", "a", "--geo", "Ohio", *PAPER)
    (file,) = (store / "pulls").iterdir()
    with zipfile.ZipFile(file) as archive:
        assert archive.read("original") == reply[2]
        record = json.loads(archive.read("pull.json"))
    assert record["time"].startswith("2026-01-07T06:00")
    assert list(record["request"].values()) == ["a", "US-OH", "2014-12-28", "2020-01-04"]
    assert record["timelines"][0]["values"] == [0.5, 100, 7]
    assert record["timelines"][0]["partial"] == ["2015-01-18"]


def test_a_long_span_is_stitched_and_a_refresh_asks_only_for_its_end(fetch, trends, google, clock):
    fetch("--term", "a", "--from", "2004-01-01")
    table = trends("show").table
    assert list(table["week"].iloc[[0, -1]]) == ["2004-01-04", "2025-12-28"]
    assert error_against_truth(table, "a") < 0.01
    google.asked.clear()
    assert "Up to date" in fetch("--term", "a", "--from", "2004-01-01").err
    clock.wait(weeks=1)
    fetch("--term", "a", "--from", "2004-01-01")
    assert [item["time"][-10:] for item in google.asked] == ["2026-01-10"]


def test_a_short_span_is_lengthened_to_get_weeks(fetch, trends):
    assert fetch("--term", "a", "--from", "2019-03-01", "--to", "2019-03-31").code == 0
    weeks = trends("show", "--from", "2019-03-01", "--to", "2019-03-31").table["week"]
    assert (weeks.iloc[0], len(weeks)) == ("2019-02-24", 6)


def test_refreshes_follow_the_stores_region_and_leave_no_gap(fetch, trends, google, clock):
    google.noise = 0.05
    fetch("--term", "a", "--geo", "US-OH", *PAPER)
    for _ in range(6):
        clock.wait(weeks=60)
        assert trends("show", "--max-age", 10).code == 2
        assert fetch("--term", "a").code == 0
    table = trends("show", "--max-age", 10).table
    assert {item["geo"] for item in google.asked} == {"US-OH"}
    assert table["week"][0] == "2014-12-28"
    assert table["a"].notna().all()
    assert error_against_truth(table, "a") < 0.15


def test_more_samples_are_averaged(fetch, trends, google):
    google.noise = 0.2
    fetch("--term", "a", *PAPER)
    alone = error_against_truth(trends("show").table, "a")
    fetch("--term", "a", *PAPER, "--samples", 6)
    assert len(google.asked) == 6
    assert error_against_truth(trends("show").table, "a") < 0.6 * alone


def test_a_partial_week_is_left_out_and_asked_for_again(fetch, trends, google, clock):
    real_today, google.today = google.today, lambda: pd.Timestamp("2026-01-04").date()
    fetch("--term", "a", "--to", "2026-01-03")
    assert trends("show").table["week"].iloc[-1] == "2025-12-21"
    google.today = real_today
    clock.wait(days=3)
    fetch("--term", "a", "--to", "2026-01-03")
    assert trends("show").table["week"].iloc[-1] == "2025-12-28"


@pytest.mark.parametrize("stage", ["explore", "data"])
@pytest.mark.parametrize("reply", [LIMITED, server.SORRY, server.HANG_UP])
def test_a_limit_exits_75_and_the_next_run_resumes(fetch, trends, google, stage, reply):
    google.faults[stage, "b"] = [reply]
    stopped = fetch(*ABC, "--quiet")
    assert (stopped.code, stopped.err.count("\n")) == (75, 1)
    assert "Stopped at 'b'" in stopped.err
    assert not any("sorry" in path for path in google.paths)
    assert fetch(*ABC).code == 0
    assert google.terms == ["a", "b", "b", "c"]
    assert list(trends("show").table) == ["week", "a", "b", "c"]


def test_a_limit_every_week_starves_no_term(fetch, google, clock):
    fetch(*ABC)
    clock.wait(weeks=1)
    google.faults["data", "b"] = [LIMITED]
    assert fetch(*ABC).code == 75
    clock.wait(weeks=1)
    google.asked.clear()
    fetch(*ABC)
    assert google.terms == ["b", "c", "a"]


def test_requests_are_paced_and_back_off(trends, google, sleeps):
    asks_to_wait = (429, server.HTML | {"Retry-After": "300"}, b"")
    google.faults["data", "b"] = [LIMITED, server.BROKEN, asks_to_wait]
    assert trends("fetch", *ABC).code == 0
    assert sleeps == [10, 20, 40, 300, 10]


def test_a_very_long_wait_is_left_to_the_next_run(trends, google, sleeps):
    google.faults["data", "a"] = [(429, {"Retry-After": "86400"}, b"")]
    assert (trends("fetch", *ABC).code, sleeps) == (75, [])


@pytest.mark.parametrize("reply", [LIMITED, server.SORRY, (301, {"Location": "/trends/"}, b"")])
def test_a_refused_cookie_does_not_stop_a_fetch(fetch, google, reply):
    google.faults["cookie", None] = [reply]
    assert fetch("--term", "a").code == 0
    assert not any("sorry" in path for path in google.paths)


@pytest.mark.parametrize(
    ("stage", "reply"),
    [
        ("data", EMPTY),
        ("data", timeline_reply([{"time": "1735430400", "value": [0]}])),
        ("data", timeline_reply([{"time": str(86400 * n), "value": [9]} for n in range(9)])),
        ("data", server.BROKEN),
        ("data", (200, server.HTML, b"<html>Before you continue</html>")),
        ("data", (200, server.JSON, b')]}\',\n{"default": {"timel')),
        ("explore", (200, server.JSON, b')]}\'\n{"widgets": []}')),
    ],
)
def test_a_bad_reply_replaces_nothing_and_holds_up_no_other_term(
    fetch, trends, google, clock, stage, reply
):
    fetch(*ABC)
    before = trends("show").table
    clock.wait(weeks=1)
    google.faults[stage, "b"] = [reply, reply]
    failed = fetch(*ABC)
    assert failed.code == 75
    assert "'b'" in failed.err
    after = trends("show").table
    assert after["b"].dropna().equals(before["b"].astype(float))
    assert after[["a", "c"]].count().tolist() == [len(before) + 1] * 2


def test_a_rare_term_is_named_and_not_stored_as_zeros(fetch, trends, google):
    google.faults = {("data", "b"): [EMPTY] * 4, ("data", "c"): [EMPTY]}
    for _ in range(2):
        done = fetch(*ABC)
        assert done.code == 0
        assert "Too few searches in US-MI: b." in done.err
    shown = trends("show")
    assert list(shown.table) == ["week", "a", "c"]
    assert "Too few searches: b." in shown.err
    assert trends("list").table.query("term == 'b'")["note"].tolist() == ["too few searches"]
    fetch(*ABC)
    assert "b" in trends("show").table


def test_nothing_for_any_term_is_taken_for_a_fault(fetch, google):
    google.faults = {("data", term): [EMPTY] * 2 for term in "abc"}
    assert fetch(*ABC).code == 75
    assert fetch(*ABC).code == 0


def test_a_refused_term_is_wrong_input(fetch, trends, google):
    google.faults["explore", "a"] = [server.REFUSED]
    assert fetch(*ABC).code == 2
    assert list(trends("show").table) == ["week", "b", "c"]


def test_an_outage_stops_the_run(fetch, google):
    google.faults = {("explore", term): [server.BROKEN] for term in "abc"}
    assert fetch(*ABC, "--term", "d").code == 75
    assert google.terms == ["a", "b", "c"]


def test_a_terms_file_has_one_query_a_line(fetch, google, tmp_path):
    file = tmp_path / "terms.txt"
    file.write_text('# mine\nflat earth, map\n\n"deep state"\n#qanon\nx + y\nX  + Y\n')
    fetch("--terms", file, "--geo", "world")
    assert google.terms == ["flat earth, map", '"deep state"', "#qanon", "x + y"]
    assert google.asked[0]["geo"] == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--geo", "US-XX"], "not a region"),
        (["--term", "x" * 101], "101 characters"),
        (["--from", "2020-01-01", "--to", "2019-01-01"], "after --to"),
        (["--from", "2031-01-01"], "after the last whole week"),
        (["--to", "1999-01-01"], "before 2004"),
        (["--from", "01/02/2020"], "not a clear date"),
    ],
)
def test_wrong_options_ask_and_make_nothing(fetch, google, store, arguments, cause):
    refused = fetch(*arguments)
    assert (refused.code, google.paths, store.exists()) == (2, [], False)
    assert cause in refused.err


def test_a_second_writer_is_told_to_try_later_but_readers_go_on(fetch, trends, store):
    fetch("--term", "a")
    with Store(store).writing():
        assert fetch("--term", "b").code == 75
        assert trends("show").code == 0


def test_kill_9_loses_nothing_and_frees_the_lock(fetch, trends, google, store):
    reached, killed = threading.Event(), threading.Event()
    google.faults["data", "b"] = [lambda: (reached.set(), killed.wait(60), server.HANG_UP)[-1]]
    script = (
        "from tests.hatecrime.trends.server import point_pytrends_at;"
        f"point_pytrends_at({google.url!r});"
        "from misinfo_cli.cli.main import main; main()"
    )
    arguments = ["hatecrime", "trends", "fetch", "--store", store, "--pause", "0", *ABC, *PAPER]
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], cwd=Path(__file__).parents[3]
    ) as process:
        try:
            assert reached.wait(120)
        finally:
            process.kill()
            killed.set()
    with scratch_folder(store / "pulls") as unfinished:
        (unfinished / "fetch-000000000000.zip").write_bytes(b"PK")
        assert list(trends("show").table) == ["week", "a"]
    assert fetch(*ABC, *PAPER).code == 0
    assert google.terms == ["a", "b", "b", "c"]


@pytest.mark.parametrize(
    ("name", "weeks", "last"),
    [
        ("2022_10_weekly_partial", 259, "2022-10-16"),
        ("2022_11_weekly_partial", 260, "2022-10-30"),
        ("2023_weekly_partial", 259, "2023-03-12"),
        ("2023_weekly_us_states", 260, "2023-04-09"),
    ],
)
def test_recorded_replies(fetch, trends, google, shared, name, weeks, last):
    folder = shared / "trends" / "wire" / name
    explore = (folder / "explore.txt").read_bytes()
    # The server finds a term by this key, which Google's own request object lacks.
    explore = explore.replace(b'{"request":{', b'{"request":{"keyword":"pizza",', 1)
    google.faults["explore", "pizza"] = [(200, server.JSON, explore)]
    google.faults["data", "pizza"] = [(200, server.JSON, (folder / "multiline.txt").read_bytes())]
    fetch("--term", "pizza")
    table = trends("show").table
    assert (len(table), table["week"].iloc[-1]) == (weeks, last)


def test_recorded_faults(fetch, google, shared):
    folder = shared / "trends" / "wire" / "2026"
    empty = (200, server.JSON, (folder / "multiline-empty.txt").read_bytes())
    limit = (429, server.HTML, (folder / "rate-limited-429-widget.html").read_bytes())
    google.faults["data", "a"] = [limit, empty, empty]
    assert fetch("--term", "a").code == 75
    assert "Too few searches" in fetch("--term", "a").err


def reply_of(values):
    starts = pd.date_range("2014-12-28", periods=len(values), freq="7D")
    pairs = zip(starts, values, strict=True)
    return timeline_reply(
        [{"time": str(int(day.timestamp())), "value": [int(v)]} for day, v in pairs]
    )


STEADY = 60 + 10 * (np.arange(262) % 5)


@pytest.mark.parametrize("block", [slice(100, 160), slice(200, None), slice(0, 70)])
def test_false_zeros_are_kept_out_and_asked_for_again(fetch, trends, google, block):
    values = STEADY.copy()
    values[block] = 0
    google.faults["data", "a"] = [reply_of(values), reply_of(values), reply_of(STEADY)]
    faulty = fetch("--term", "a", *PAPER)
    assert (faulty.code, "false zeros" in faulty.err) == (75, True)
    assert trends("show").table["a"].dropna().tolist() == values[values > 0].tolist()
    assert fetch("--term", "a", *PAPER).code == 0
    np.testing.assert_allclose(trends("show").table["a"], STEADY)
    assert "Up to date" in fetch("--term", "a", *PAPER).err


@pytest.mark.parametrize(
    "values",
    [
        np.r_[np.zeros(150), 100 * 0.9 ** np.arange(112) + 3],
        np.r_[np.linspace(100, 0, 150), np.zeros(112)],
        np.r_[np.tile([0, 0, 45, 0, 100], 20), np.zeros(62), np.tile([50, 0, 0, 38, 0], 20)],
    ],
    ids=["new", "fading", "rare"],
)
def test_true_zeros_are_data(fetch, trends, google, values):
    google.faults["data", "a"] = [reply_of(values)]
    assert fetch("--term", "a", *PAPER).code == 0
    assert trends("show").table["a"].tolist() == values.astype(int).tolist()


def test_the_cookie_outlasts_retries_and_runs_but_not_its_age(fetch, google, store, clock):
    def sessions():
        return sum("/api/" not in path for path in google.paths)

    google.faults["data", "b"] = [LIMITED]
    assert fetch(*ABC, "--retries", 1).code == 0
    assert fetch("--term", "d").code == 0
    assert (sessions(), set(google.cookies)) == (1, {"NID=1"})
    assert (store / ".cookie").stat().st_mode & 0o077 == 0
    clock.wait(days=200)
    fetch("--term", "d")
    assert sessions() == 2


def test_every_state_is_fetched_resumably_and_shown_as_a_panel(fetch, trends, google):
    google.faults["data", "a"] = [None] * 30 + [LIMITED]
    assert fetch("--term", "a", "--geo", "states", *PAPER).code == 75
    assert fetch("--term", "a", "--geo", "states", *PAPER).code == 0
    assert (len(google.asked), len({item["geo"] for item in google.asked})) == (52, 51)
    table = trends("show", "--geo", "MI,CA").table
    assert list(table) == ["week", "geo", "a"]
    assert table["geo"].value_counts().to_dict() == {"US-CA": 262, "US-MI": 262}
