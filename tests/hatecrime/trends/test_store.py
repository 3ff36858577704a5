import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

GOLDEN = Path(__file__).parent / "golden"


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


@pytest.fixture
def first(write):
    return write.download("first.csv", "2025-11-02", {"a": [20, 40, 100, 60, 1]})


def test_importing_twice_changes_nothing_however_the_file_was_saved(trends, store, first):
    assert trends("import", first, "--quiet").err == ""
    before = contents(store)
    resaved = first.read_text().replace(",", ";").replace("\n", "\r\n")
    assert "already" in trends("import", first).err
    assert "already" in trends("import", "-", stdin=resaved).err
    assert contents(store) == before
    with zipfile.ZipFile(next((store / "pulls").iterdir())) as archive:
        assert archive.read("original") == first.read_bytes()


def test_keep_last(trends, first, write):
    trends("import", first)
    assert "without --keep-last" in trends("import", first, "--keep-last").err
    trends("import", write.download("b.csv", "2025-11-02", {"b": [1, 2, 3, 4, 5]}), "--keep-last")
    assert trends("show").table[["a", "b"]].count().tolist() == [4, 5]


def test_one_bad_file_stops_the_whole_import(trends, store, first, tmp_path):
    (tmp_path / "map.csv").write_text("Region,a\nOhio,100\nUtah,3\n")
    assert trends("import", first, tmp_path / "map.csv").code == 2
    assert not store.exists()
    in_folder = trends("import", tmp_path, "--quiet")
    assert (in_folder.code, store.exists()) == (2, False)
    assert "map.csv is not a timeline" in in_folder.err


def test_daily_files_extend_the_weeks_and_monthly_ones_stay_apart(trends, first, write):
    daily = [value for value in (10, 25, 15, 50) for _ in range(7)]
    trends("import", first, write.download("d.csv", "2025-11-08", {"a": [99, *daily, 9]}, step="D"))
    monthly = write.download("m.csv", "2025-06-01", {"a": [100, 3, 5]}, step="MS")
    assert "is monthly" in trends("import", monthly).err
    assert trends("show").table["a"].tolist() == [10, 20, 50, 30, 100]
    assert trends("show", "--monthly").out == "month,a\n2025-06-01,100\n2025-07-01,3\n"


def test_regions_stay_apart(trends, first, write):
    ohio = write.download("ohio.csv", "2025-11-02", {"a": [100, 1, 2, 3, 4]}, "Ohio")
    plain = write.table("plain.csv", "2025-11-02", {"b": [1, 2]})
    assert "not from US-MI" in trends("import", ohio, "--geo", "US-MI").err
    trends("import", first, ohio)
    assert "names no region" in trends("import", plain).err
    assert trends("import", plain, "--geo", "US-OH").code == 0
    assert trends("import", plain).code == 0
    assert "remove that pull" in trends("import", plain, "--geo", "US-MI").err
    assert "--geo" in trends("show").err
    assert "--geo" in trends("fetch", "--pause", 0).err
    assert trends("show", "--geo", "US-MI").table["a"].tolist() == [20, 40, 100, 60]
    assert list(trends("show", "--geo", "US-OH").table) == ["week", "a", "b"]


def test_weeks_from_other_weekdays_are_kept_out(trends, first, write):
    assert (
        trends("import", write.table("m.csv", "2025-11-03", {"b": [1, 2]}), "--geo", "MI").code == 0
    )
    assert "Monday" in trends("import", first).err
    assert "Sunday" in trends("fetch", "--pause", 0).err


def test_a_pull_that_cannot_be_scaled_is_named(trends, first, write):
    trends("import", first, write.download("old.csv", "2015-01-04", {"a": [100, 5, 5]}))
    shown = trends("show")
    assert len(shown.table) == 4
    assert "2015-01-04 to 2015-01-11" in shown.err
    assert trends("show", "--to", "2016-01-01").table["a"].tolist() == [100, 5]


def test_remove_takes_a_pull_out_and_keeps_it(trends, store, first, write):
    trends("import", first)
    before = trends("show").out
    trends("import", write.download("wrong.csv", "2025-11-02", {"a": [100, 9, 9, 9, 9], "b": 5}))
    wrong = trends("list").table.query("file == 'wrong.csv'")["id"].iloc[0]
    assert "other terms" in trends("remove", "--term", "B").err
    assert trends("remove", wrong, "../trends-store").code == trends("remove").code == 2
    assert trends("show").out != before
    assert trends("remove", wrong).code == 0
    assert trends("show").out == before
    assert (store / "removed" / f"{wrong}.zip").exists()
    assert trends("remove", "--term", "A").code == 0
    assert trends("list").table.empty
    assert "no searches" in trends("show").err


def test_max_age_goes_by_each_terms_last_week(trends, first, write):
    trends("import", first, write.download("new.csv", "2025-12-21", {"b": [5, 100, 9]}))
    assert trends("show", "--max-age", 39).code == 0
    stale = trends("show", "--max-age", 38, "--quiet")
    assert (stale.code, stale.out) == (2, "")
    assert "for a (2025-11-29)." in stale.err
    assert trends("show", "--max-age", 38, "--from", "2025-12-21").code == 2
    assert trends("show", "--max-age", 4, "--term", "B").code == 0
    assert "no pull of 'c'" in trends("show", "--term", "c").err


def test_sparklines(trends, write):
    trends("import", write.table("t.csv", "2020-01-05", {"[b]a": [0, 100, None, 57]}))
    assert trends("show", "--format", "table").out.split()[-4:] == [
        "[b]a", "▁█·▅", "2020-01-05", "2020-01-26"
    ]  # fmt: skip


def test_damage_is_named_and_can_be_removed(trends, store, first):
    trends("import", first)
    (store / "pulls" / "fetch-0.zip").write_bytes(b"PK")
    assert "trends remove fetch-0" in trends("show").err
    assert trends("remove", "fetch-0").code == trends("show").code == 0


@pytest.mark.parametrize("command", [["show"], ["list"], ["remove", "x"]])
def test_only_writers_make_a_store(trends, store, command):
    assert "not a store" in trends(*command).err
    assert not store.exists()


def test_a_later_format_is_neither_read_nor_written(trends, store, first):
    store.mkdir()
    (store / "trends-store.json").write_text('{"format": 2}')
    assert "Upgrade" in trends("show").err
    assert "Upgrade" in trends("import", first).err
    assert len(list(store.iterdir())) == 1


@pytest.mark.parametrize("version", ["v1"])
def test_every_format_opens_whole(trends, store, first, version):
    """The golden stores are synthetic. Add one for a new format; never remake an old one."""
    shutil.copytree(GOLDEN / version / "store", store)
    assert trends("list").out == (GOLDEN / version / "list.csv").read_text()
    shown = trends("show", "--geo", "US-MI").table
    pd.testing.assert_frame_equal(shown, pd.read_csv(GOLDEN / version / "show.csv"), atol=1e-3)
    assert trends("show", "--geo", "US-OH", "--monthly").table.size == 4
    assert "already" in trends("import", GOLDEN / version / "download.csv").err
    span = ("--from", "2025-03-30", "--to", "2026-01-03")
    assert "Up to date" in trends("fetch", "--geo", "US-MI", "--term", "moon + cheese", *span).err
    assert trends("import", first).code == 0


@pytest.mark.parametrize(
    ("name", "geo", "step", "terms"),
    [
        ("en_daily_plus_query_lt1", "US", "day", 1),
        ("en_weekly_3terms_lt1", "US", "week", 3),
        ("es_weekly", "CL", "week", 1),
        ("it_monthly_quoted_terms", "IT", "month", 2),
        ("new2026_monthly", "unknown", "month", 1),
        ("new2026_weekly", "unknown", "week", 1),
        ("tr_monthly_not_utf8", "TR", "month", 2),
        ("zh_monthly", "US", "month", 1),
    ],
)
def test_real_downloads(trends, shared, name, geo, step, terms):
    assert trends("import", shared / "trends" / "exports" / f"{name}.csv").code == 0
    assert trends("list").table[["geo", "step"]].to_numpy().tolist() == [[geo, step]] * terms
    assert trends("show", *["--monthly"] * (step == "month")).table.shape[1] == terms + 1


WAVE = (60 + 40 * np.sin(np.arange(60) / 4)).round().astype(int)


@pytest.mark.parametrize("is_old", [False, True])
def test_other_units_and_categories_are_kept_apart(trends, store, write, is_old):
    web = write.download("web.csv", "2020-01-05", {"a": WAVE})
    news = write.table(
        "news.csv", "2020-01-05", {"a: (Michigan)": WAVE[::-1]}, title="Category: News\n\n"
    )
    views = write.table("views.csv", "2020-01-05", {"a": 90 * WAVE})
    assert "its own column" in trends("import", views, news, web, "--geo", "US-MI").err
    for file in (store / "pulls").iterdir() if is_old else ():
        with zipfile.ZipFile(file) as archive:
            record, original = archive.read("pull.json"), archive.read("original")
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("pull.json", re.sub(rb', "measure": "[^"]*"', b"", record))
            archive.writestr("original", original)
    table = trends("show").table
    assert table.shape[1] == 4
    assert table["a"].dropna().tolist() == WAVE[:-1].tolist()
    assert table["a [News]"].dropna().tolist() == WAVE[:0:-1].tolist()


def test_another_kind_of_search_is_told_by_its_shape_or_by_its_option(trends, write):
    drifting = (WAVE * np.linspace(0.3, 1, 60)).round()
    noisy = (WAVE + np.random.default_rng(0).normal(0, 12, 60)).clip(1, 100).round()
    for number, values in enumerate([WAVE, noisy, drifting]):
        trends("import", write.download(f"{number}.csv", "2020-01-05", {"a": values}))
    trends("import", write.download("y.csv", "2020-01-05", {"a": WAVE - 1}), "--kind", "youtube")
    names = list(trends("show").table)
    assert (len(names), names[1], names[3]) == (4, "a", "a [youtube]")


def test_a_comparison_of_periods_is_two_pulls(trends):
    text = "Week,a: (1/7/18 - 1/20/18),Week,a: (1/6/19 - 1/26/19)\n"
    text += "2018-01-07,10,2019-01-06,60\n2018-01-14,20,2019-01-13,70\n,,2019-01-20,100\n"
    trends("import", "-", stdin=text)
    listed = trends("list").table.sort_values("from")
    assert listed[["term", "points"]].values.tolist() == [["a", 2], ["a", 3]]
    assert listed["id"].nunique() == 2


@pytest.mark.parametrize(("end", "months"), [("20200331-0000", 3), ("20200315-1200", 2)])
def test_the_newer_website_names_region_and_span_in_the_files_name(trends, write, end, months):
    name = f"time_series_US-OH_20200101-0000_{end}.csv"
    trends("import", write.table(name, "2020-01-01", {"a": [5, 100, 7]}, "MS", "Time"))
    assert len(trends("show", "--geo", "US-OH", "--step", "month").table) == months
    assert "--step month" in trends("show").err
