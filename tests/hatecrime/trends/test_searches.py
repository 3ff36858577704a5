import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.trends.searches import read_regional_searches, read_searches

WEEKS = "2020-01-05,{0}\n2020-01-12,<1\n2020-01-19,100\n2020-01-26,9\n"


@pytest.fixture
def read(tmp_path):
    def call(text, encoding="utf-8", **options):
        (tmp_path / "in.csv").write_text(text, encoding=encoding)
        return read_searches([tmp_path / "in.csv"], **options)

    return call


@pytest.mark.parametrize(
    ("head", "term", "geo"),
    [
        ("Category: All categories\n\nWeek,a + b: (Michigan)", "a + b", "US-MI"),
        ("Catégorie : Toutes\n\nSemaine,terre plate\u00a0: (États-Unis)", "terre plate", "US"),
        ("类别：所有类别\n\n周,地平: (美国)", "地平", "US"),
        ('Woche,"""x: (y)"": (Weltweit)"', '"x: (y)"', "WORLD"),
        ('"Time","9/11"', "9/11", None),
    ],
)
def test_downloads_in_any_language_lose_their_partial_last_week(read, head, term, geo):
    found = read(f"{head}\n{WEEKS.format(3)}")
    assert found.geo == geo
    assert found.table.to_dict("list") == {term: [3, 0.5, 100]}
    assert found.table.index.name == "week"


@pytest.mark.parametrize(
    "text",
    [
        "week,a\n2020-01-06,1.5\n2020-01-13,\n2020-01-20,300\n",
        "My terms\n\nA;Week Start\n300;20.01.2020\n1,5;06.01.2020\n300;20.01.2020\n7;\n",
        "week_ending,a,remarks\n2020-01-12,1.5,see page 2\n2020-01-26,300,\n",
        ",year,week,date,a\n0,2020,2,2020-01-06,1.5\n1,2020,4,2020-01-20,300\n",
        "date,a,isPartial\n2020-01-06,1.5,False\n2020-01-20,300,False\n2020-01-27,4,True\n",
        "week,a,never\n2020-01-06,1.5,0\n2020-01-20,300,0\n2026-01-05,2,0\n",
    ],
)
def test_a_plain_table_keeps_its_values_and_weekday(read, text):
    table = read(text).table
    assert list(table.index) == list(pd.date_range("2020-01-06", periods=3, freq="7D"))
    np.testing.assert_array_equal(table.to_numpy(), [[1.5], [np.nan], [300]])


@given(st.integers(0, 6), st.lists(st.integers(1, 100), min_size=15, max_size=40))
def test_days_become_the_means_of_whole_weeks(tmp_path_factory, offset, values):
    days = pd.Series(values, pd.date_range(f"2020-01-0{1 + offset}", periods=len(values)), name="a")
    file = tmp_path_factory.mktemp("days") / "days.csv"
    days.rename_axis("day").to_csv(file)
    weeks = days.groupby(days.index.to_period("W-SAT").start_time).agg(["mean", "size"])
    expected = weeks.query("size == 7")["mean"]
    assert read_searches([file]).table["a"].to_dict() == pytest.approx(expected.to_dict())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Region,a: (1/1/20 - 1/1/21)\nOhio,100\nUtah,7\n", "not a timeline"),
        ("Month,a: (Ohio)\n2020-01,3\n2020-02,4\n2020-03,4\n", "Only monthly"),
        ("Week,a: (Ohio)\n", "no rows"),
        ("week,a\n2020-01-05,0\n2020-01-12,0\n", "Too few searches: a"),
        ("week,a\n2020-01-05,1\n2020-01-13,2\n2020-01-19,2\n", "not weekly"),
        ("week,a\n2020-01-05,1\n2020-01-05,2\n2020-01-12,2\n", "line 3: 2020-01-05 is there twice"),
        ("week,a\n2020-01-05,1\n2020-01-12,many\n", "line 3: 'many' in 'a'"),
        ("week\n2020-01-05\n2020-01-12\n", "no term"),
        ("Time,a: (Ohio)\n2024-10-21T00,1\n2024-10-21T01,2\n2024-10-21T02,4\n", "is hourly"),
        ("date,term,value\n2020-01-05,a,1\n2020-01-12,a.,3\n", "line 2: 'a' has only this row"),
        ("date,term,n,m\n2020-01-05,a,1,2\n2020-01-12,a,3,4\n", "both 'n' and 'm'"),
        (f"Week,a: (Georgia)\n{WEEKS.format(3)}", "GE or US-GA"),
        (f"Week,a: (Detroit MI)\n{WEEKS.format(3)}", "geo="),
    ],
)
def test_bad_files_are_refused_by_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(("name", "geo"), [("Georgia", "US-GA"), ("Detroit MI", "US-MI-505")])
def test_geo_settles_an_unclear_region(read, name, geo):
    assert read(f"Week,a: ({name})\n{WEEKS.format(3)}", geo=geo).geo == geo


def test_regions_never_mix(write):
    def download(region):
        return write.download(f"{region}.csv", "2020-01-05", {region: [5, 100, 7]}, region)

    michigan, plain = download("Michigan"), write.table("p.csv", "2020-01-05", {"b": [1, 2]})
    for inputs, geo in [
        ([michigan, download("Ohio")], None),
        ([michigan, download("Ohio")], "US-MI"),
        ([michigan, plain], None),
        ([download("Detroit MI"), download("Lansing MI")], "US-MI-505"),
    ]:
        with pytest.raises(InputError, match=r"several regions|not from|can't both be"):
            read_searches(inputs, geo=geo)
    assert list(read_searches([michigan, plain], geo="MI").table) == ["Michigan", "b"]


def test_a_store_a_file_and_stdin_are_joined(trends, store, write, monkeypatch):
    trends("import", write.download("a.csv", "2020-01-05", {"a": [20, 40, 100, 60, 1]}))
    later = write.download("b.csv", "2020-01-12", {"A": [20, 50, 30, 100, 1]})
    piped = b"week,b\n2020-01-05,1\n2020-01-12,2\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    found = read_searches([store, later, "-"], geo="US-MI")
    assert found.table["a"].tolist() == pytest.approx([10, 20, 50, 30, 100])
    assert found.table["b"].count() == 2
    with pytest.raises(InputError, match="holds the store"):
        read_searches([store.parent])


def test_real_downloads(shared):
    found = read_searches([shared / "trends" / "conspiracy_2020_2025"])
    assert (found.geo, found.table.shape) == ("US", (261, 16))
    assert found.table["qanon"].iloc[:3].tolist() == [10, 9, 10]
    assert read_searches([shared / "flu" / "michigan.csv"]).table.shape == (398, 5)


DAYS = ["2020-01-05", "2020-01-12", "2020-01-19"]


def long_table(header, row):
    cells = [
        (term, day, value)
        for term, values in (("a", (1, 2, 3)), ("b c", (6, 5, 4)))
        for day, value in zip(DAYS, values, strict=True)
    ]
    return "\n".join([header, *(row.format(term=t, day=d, value=v) for t, d, v in cells)])


@pytest.mark.parametrize(
    "text",
    [
        long_table("date,term,value", "{day},{term},{value}"),
        long_table("date,term,value", "{day},{term},{value}").replace("12,a", "12, A"),
        long_table("Keyword;Mentions;Week", "{term};{value};{day}"),
        long_table(
            "date,hits,keyword,geo,time,gprop,category",
            "{day},{value},{term},US-MI,today 5-y,web,0",
        ),
        ",a,b c\n2020-01-05 00:00:00,1,6\n2020-01-12 00:00:00,2,5\n2020-01-19 00:00:00,3,4\n",
    ],
)
def test_long_tables_and_unnamed_dates(read, text):
    assert read(text).table.to_dict("list") == {"a": [1, 2, 3], "b c": [6, 5, 4]}


def test_wikipedias_page_views(read):
    fixed = {"project": "en.wikipedia", "article": "Flat_Earth", "access": "all-access"}
    items = [fixed | {"timestamp": f"202001{day:02}00", "views": 100 * day} for day in range(5, 19)]
    assert read(json.dumps({"items": items})).table.to_dict("list") == {"Flat Earth": [800, 1500]}


def test_a_table_of_several_states(tmp_path):
    table = pd.DataFrame({"week": DAYS * 2, "state": ["CA"] * 3 + ["MI"] * 3, "a": range(1, 7)})
    found = read_regional_searches(table)
    assert {geo: each.table["a"].tolist() for geo, each in found.items()} == {
        "US-CA": [1, 2, 3], "US-MI": [4, 5, 6]
    }  # fmt: skip
    assert read_searches(table, geo="US-MI").table["a"].tolist() == [4, 5, 6]
    with pytest.raises(InputError, match="several regions"):
        read_searches(table)


def test_weeks_make_months_by_their_days():
    weeks = pd.Series(7.0, pd.date_range("2020-01-26", periods=6, freq="7D"))
    weeks.iloc[0] = 36  # only its last day is in February, which has 29
    assert read_searches(weeks, step="month").table["searches"].tolist() == [8]


@pytest.mark.parametrize(
    ("name", "geo"),
    [
        ("Hela världen", "WORLD"),
        ("Seluruh dunia", "WORLD"),
        ("Em todo o mundo", "WORLD"),
        ("ทั่วโลก", "WORLD"),
        ("По всему миру", "WORLD"),
        ("Vereinigtes Königreich", "GB"),
        ("Südkorea", "KR"),
        ("Соединенные Штаты", "US"),
        ("イギリス", "GB"),
        ("Californie", "US-CA"),
        ("Nueva York", "US-NY"),
        ("ミシガン州", "US-MI"),
        ("Мичиган", "US-MI"),
        ("미시간", "US-MI"),
    ],
)
def test_regions_in_other_languages(read, name, geo):
    assert read(f"Week,a: ({name})\n{WEEKS.format(3)}").geo == geo
