from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.hatecrime.crimes.series import read_crimes
from misinfo_cli.hatecrime.crimes.unreported import zero_runs

FBI = """\
INCIDENT_ID,STATE_ABBR,INCIDENT_DATE,OFFENSE_NAME,BIAS_DESC
1,MI,01-JAN-19,Intimidation,Anti-Jewish
2,NB,3-Jan-19,Robbery,Anti-Female
3,MI,06-JAN-19,Intimidation;Simple Assault,Anti-Male;Anti-Asian
3,MI,06-JAN-19,Intimidation;Simple Assault,Anti-Male;Anti-Asian
4,MI,2019-01-21,Aggravated Assault,Anti-Gay (Male)
5,OH,29-JAN-19,Robbery,Anti-Jewish
"""


@pytest.fixture
def crimes(misinfo, save):
    return lambda content, *options: misinfo("hatecrime", "crimes", save(content), *options)


def weekly(first="2019-01-06", weeks=10):
    days = pd.date_range(first, periods=weeks, freq="7D")
    return pd.DataFrame({"week": days, "count": np.arange(weeks) % 4 + 1})


def test_empty_weeks_are_zeros_and_part_weeks_are_flagged(crimes):
    result = crimes(FBI, "--state", "michigan")
    assert result.out == (
        "week,count,partial,region\n2018-12-30,1,true,US-MI\n2019-01-06,1,false,US-MI\n"
        "2019-01-13,0,false,US-MI\n2019-01-20,1,false,US-MI\n2019-01-27,0,true,US-MI\n"
    )
    assert "2 rows from other states" in result.err
    assert "1 row repeating an incident's id" in result.err


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ((), 5),
        (("--state", "NE"), 1),
        (("--state", "MI,OH"), 4),
        (("--bias", "jewish"), 2),
        (("--bias", "anti-male"), 1),
        (("--bias", "male"), 2),
        (("--bias", "asian", "--bias", "female"), 2),
        (("--offence", "assault"), 2),
        (("--offense", "Simple Assault", "--state", "MI"), 1),
        (("--from", "2019-01-03", "--to", "2019-01-21"), 3),
        (("--id-column", "none"), 6),
    ],
)
def test_filters(crimes, options, total):
    assert crimes(FBI, *options).table["count"].sum() == total


def test_a_filter_does_not_shorten_the_series(crimes):
    assert crimes(FBI, "--bias", "asian").table["count"].tolist() == [0, 1, 0, 0, 0]


def test_no_zeros_are_made_up_beyond_the_file(crimes):
    result = crimes(FBI, "--from", "2015-01-01", "--to", "2022-01-01")
    assert len(result.table) == 5
    assert "ends on 2019-01-29" in result.err


def test_a_state_has_no_zeros_for_the_years_before_it_reported(crimes):
    table = crimes(FBI + "6,OH,05-MAY-16,Robbery,Anti-Asian\n", "--state", "MI").table
    assert table["week"][0] == "2018-12-30"


def test_the_last_file_given_revises_an_incident(misinfo, save):
    revised = save("incident_id,incident_date\n1,2019-01-15\n", "revised.csv")
    table = misinfo("hatecrime", "crimes", save(FBI), revised).table
    assert table["count"].tolist() == [1, 1, 1, 1, 1]


def test_row_numbers_and_placeholders_are_not_taken_for_repeats(misinfo, save):
    first = save("id,date\n1,2018-03-05\n2,2018-03-06\nunknown,2018-03-06\nunknown,2018-03-06\n")
    second = save("id,date\n1,2018-04-05\n2,2018-04-06\n", "second.csv")
    assert misinfo("hatecrime", "crimes", first, second).table["count"].sum() == 6


def test_a_city_file_as_a_spreadsheet_saves_it(crimes):
    text = "Hate crimes;;\n\nCase Number;When;Kind\n"
    text += "A;14.01.2019;x\nA;14.01.2019;y\nB;;x\nC;22.01.2019;x\n"
    result = crimes(text, "--date-column", "when", "--week-start", "monday")
    assert result.table[["week", "count"]].values.tolist() == [["2019-01-14", 1], ["2019-01-21", 1]]
    assert "1 row without a date" in result.err


@pytest.mark.parametrize("states", ["MI", "MI,OH"])
def test_its_own_table_passes_through(misinfo, crimes, states):
    first = crimes(FBI, "--state", states, "--week-start", "monday").out
    assert misinfo("hatecrime", "crimes", "-", stdin=first).out == first


@pytest.mark.parametrize(
    "table",
    [
        weekly().rename(columns={"week": "Date", "count": "Cases"}),
        weekly("2019-01-12").rename(columns={"week": "Week ending"}),
        pd.concat([weekly()[::-1], weekly()]),
    ],
)
def test_weekly_totals_are_not_counted_as_rows(crimes, table):
    result = crimes(table).table
    assert result["count"].tolist() == weekly()["count"].tolist()
    assert result["week"][0] == "2019-01-06"


def test_daily_totals_are_added_up(crimes):
    daily = pd.DataFrame({"date": pd.date_range("2019-01-06", periods=14), "n": 2})
    assert crimes(daily).table["count"].tolist() == [14, 14]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,occurred_month\n1,2022/02/01\n", (), "'occurred_month' gives only the month"),
        ("date\n2022-02-01\n2022-03-01\n2022-05-01\n", (), "'date' gives only the month"),
        ("date\n2022-02\n", (), "only the month"),
        ("date\nMarch 2022\n", (), "only the month"),
        ("date,count\n2022-01-15,1\n2022-02-15,1\n2022-03-15,1\n2022-04-15,1\n", (), "the month"),
        ("when,seen\n2019-01-05,2019-01-07\n", (), "both 'when' and 'seen'"),
        ("place,what\nMain St,x\n", (), "--date-column"),
        ("date\n03/04/2019\n", (), "--date-order"),
        ("date\n2019-01-05\nsoon\n", (), "line 3"),
        ("date\n", (), "no rows"),
        ("id,date\n2.02105E+14,2019-01-05\n", (), "--id-column none"),
        (FBI, ("--state", "TX"), "MI, NE, OH"),
        (FBI, ("--bias", "martian"), "Anti-Asian"),
        (FBI, ("--bias", "asian", "--offence", "robbery"), "no offence like"),
        (FBI, ("--from", "2020-01-01"), "runs from 2019-01-01 to 2019-01-29"),
        (FBI, ("--from", "2019-01-20", "--to", "2019-01-02"), "is after"),
        (weekly(), ("--bias", "asian"), "--bias-column"),
        (weekly(), ("--week-start", "monday"), "start on Sunday"),
        (weekly().drop(index=3), (), "first 2019-01-27"),
        (weekly().assign(count=-1), (), "not a count"),
        (pd.concat([weekly(), weekly().assign(count=9)]), (), "two counts"),
        (pd.concat([weekly("2019-01-01", 1), weekly()]), (), "line 2: the week of 2019-01-01"),
        (weekly().rename(columns={"count": "a"}).assign(b=2), (), "--count-column"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_input_names_its_cause(crimes, content, options, message):
    result = crimes(content, *options)
    assert (result.code, result.out) == (2, "")
    assert message in result.err.splitlines()[-1]


def test_a_long_silence_is_pointed_out(crimes):
    table = weekly(weeks=100)
    table.loc[40:51, "count"] = 0
    assert "2019-10-13 to 2020-01-04 (12 weeks)" in crimes(table).err


@pytest.mark.parametrize("rate", [0.05, 0.3, 1, 5])
def test_rare_crime_is_no_silence(rate):
    rng = np.random.default_rng(0)
    assert sum(bool(zero_runs(pd.Series(rng.poisson(rate, 260)))) for _ in range(50)) <= 1


@given(offsets=st.lists(st.integers(0, 200), min_size=1, max_size=40), weekday=st.integers(0, 6))
def test_each_incident_lands_in_its_own_week(tmp_path_factory, offsets, weekday):
    days = [date(2019, 1, 2) + timedelta(offset) for offset in [0, *offsets]]
    file = tmp_path_factory.mktemp("crimes") / "crimes.csv"
    file.write_text("\n".join(["date", *map(str, days)]))
    table = read_crimes([file]).weekly(weekday)
    assert (table["week"].dt.day_of_week == weekday).all()
    expected = [sum(0 <= (day - week.date()).days < 7 for day in days) for week in table["week"]]
    assert table["count"].tolist() == expected
    assert sum(expected) == len(days)


def test_michigan_gives_the_papers_table_1(misinfo, shared):
    file = shared / "fbi/michigan_2015_2019.csv"
    counts = misinfo("hatecrime", "crimes", file, "--week-start", "monday").table["count"]
    assert (len(counts), counts.sum(), counts.min(), counts.max()) == (262, 2012, 1, 20)
    assert counts.std() == pytest.approx(3.45, abs=0.005)


def test_the_cities_files(misinfo, shared):
    assert (
        misinfo("hatecrime", "crimes", shared / "incidents/nypd.csv").table["count"].sum() == 2991
    )
    monthly = misinfo("hatecrime", "crimes", shared / "incidents/san_francisco_month_only.csv")
    assert "'occurence_month' gives only the month" in monthly.err


@pytest.mark.slow
def test_the_national_file_agrees_with_michigans(misinfo, shared):
    span = ("--state", "MI", "--from", "2015-01-01", "--to", "2019-12-31")
    national = misinfo("hatecrime", "crimes", shared / "fbi/hate_crime_1991_2020.zip", *span)
    assert national.out == misinfo("hatecrime", "crimes", shared / "fbi/michigan_2015_2019.csv").out


def daily(first="2019-01-06", days=28, count=2):
    return pd.DataFrame({"date": pd.date_range(first, periods=days), "count": count})


def test_days_in_two_files_count_once(misinfo, save):
    first, second = save(daily(days=21), "a.csv"), save(daily("2019-01-20", 14), "b.csv")
    assert misinfo("hatecrime", "crimes", first, second).table["count"].tolist() == [14] * 4
    pasted = save(pd.concat([daily(days=21), daily("2019-01-20", 14)]))
    assert misinfo("hatecrime", "crimes", pasted).table["count"].tolist() == [14] * 4
    revised = save(daily("2019-01-20", 14, count=3), "b.csv")
    assert (
        "two counts for the day of 2019-01-20" in misinfo("hatecrime", "crimes", first, revised).err
    )


def test_several_rows_for_a_day_are_its_parts(crimes):
    assert crimes(pd.concat([daily()] * 2).sort_values("date")).table["count"].tolist() == [28] * 4


def test_a_week_that_daily_totals_lack_is_unknown(crimes):
    table = daily().drop(index=range(7, 14))
    result = crimes(table)
    np.testing.assert_array_equal(result.table["count"], [14, np.nan, 14, 14])
    assert "2019-01-13 to 2019-01-19" in result.err
    assert crimes(result.out).out == result.out
    assert crimes(table, "--absent-as-zero").table["count"].tolist() == [14, 0, 14, 14]


def test_absent_days_are_zeros_only_where_no_zero_is_listed(crimes):
    sparse = daily(count=1).iloc[[0, 2, 3, 9, 20, 22, 27]]
    assert crimes(sparse).table["count"].tolist() == [3, 1, 1, 2]
    listing = daily(count=[0, 1] * 14).drop(index=9)
    assert crimes(listing).table["count"].isna().tolist() == [False, True, False, False]


def years(state, *chosen):
    days = [day for year in chosen for day in pd.date_range(f"{year}", f"{year}-12-31", freq="2D")]
    return pd.DataFrame({"date": days, "state": state})


def test_a_year_without_reports_is_left_out(crimes):
    incidents = pd.concat(
        [years("MI", 2015, 2016, 2017), years("OH", 2015, 2017), years("TX", 2017)]
    )
    table = crimes(incidents, "--by", "state", "--step", "month").table
    assert table.groupby("region").size().to_dict() == {"US-MI": 36, "US-OH": 24, "US-TX": 12}
    assert table["count"].min() >= 14
    ohio = crimes(incidents, "--state", "OH", "--step", "month").table
    assert ohio["count"].isna().tolist() == [False] * 12 + [True] * 12 + [False] * 12


def test_by_bias_counts_an_incident_under_each_of_its_biases(crimes):
    totals = crimes(FBI, "--by", "bias").table.groupby("bias")["count"].sum()
    assert totals.to_dict() == {
        "Anti-Asian": 1, "Anti-Female": 1, "Anti-Gay (Male)": 1, "Anti-Jewish": 2, "Anti-Male": 1
    }  # fmt: skip


@pytest.mark.parametrize(("agency", "total"), [("detroit", 2), ("MI002", 1), ("Police", 1)])
def test_agency(crimes, agency, total):
    text = "date,ori,pub_agency_name\n2019-01-01,MI001,Detroit\n2019-01-02,MI001,Detroit\n"
    text += "2019-01-09,MI002,Detroit Transit Police\n"
    assert crimes(text, "--agency", agency).table["count"].sum() == total


@pytest.mark.parametrize(
    "text",
    [
        "id,occurence_month\n1,2022/01/01\n2,2022/03/01\n3,2022/03/01\n",
        "month\nJan-22\nMar-22\nMarch 2022\n",
        "Year,Month,Kind\n2022,1,x\n2022,3,x\n2022,3,y\n",
        "month,count\n01/2022,1\n02/2022,0\n03/2022,2\n",
    ],
)
def test_months(crimes, text):
    table = crimes(text, "--step", "month").table
    assert table[["month", "count"]].values.tolist() == [
        ["2022-01-01", 1], ["2022-02-01", 0], ["2022-03-01", 2]
    ]  # fmt: skip
    assert not table["partial"].any()
    assert "--step month" in crimes(text).err


@pytest.mark.parametrize(
    "text",
    [
        "Case,OCC_DATE\n7,1/17/2021 0:00\n7,1/17/2021 0:00\n8,2/17/2021 0:00\n",
        "Rpt #,Report No.,Reported,Happened on (incident),Arrested\n"
        "a,21-7,2021-03-01,2021-01-17,\nb,21-7,2021-03-01,2021-01-17,\nc,21-8,2021-03-02,2021-02-17,\n",
        "year,month,day\n2021,1,17\n2021,2,17\n",
        "date,Case Status\n2021-01-17,Open\n2021-01-20,Closed - Unfounded\n2021-02-17,Founded\n",
        "date,bias_motivation\n2021-01-17,Anti-X\n2021-01-20,None (no bias)\n2021-02-17,Anti-Y\n",
        "date,hate_crime\n2021-01-17,Y\n2021-01-20,N\n2021-01-21,\n2021-02-17,Y\n",
    ],
)
def test_columns_are_found_by_content_and_only_hate_crimes_count(crimes, text):
    table = crimes(text).table
    assert (table["week"][0], table["count"].tolist()) == ("2021-01-17", [1, 0, 0, 0, 1])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"incident_date": ["2023-01-03", "2023-01-12"], "nibrs_month_id": 5}),
        pd.DataFrame({"date": ["2023-01-03", "2023-01-12"] * 2000, "offense": "Theft"}),
    ],
)
def test_a_file_of_all_crimes_is_refused(crimes, table):
    assert "all crimes" in crimes(table).err
    assert crimes(table).code == 2
    assert crimes(table, "--all-crimes").table["count"].sum() == len(table)
