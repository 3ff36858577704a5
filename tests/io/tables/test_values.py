import pandas as pd
import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.tables.reader import read_list
from misinfo_cli.io.tables.values import TimeParser, parse_dates, parse_numbers


def cells(*values):
    return pd.Series(values, range(2, len(values) + 2), dtype="str")


@pytest.mark.parametrize(
    "written",
    [
        "2019-04-30 14:05",
        "2019-04-30T14:05:00.000Z",
        "2019-04-30T22:05:00+08:00",
        "Tue Apr 30 14:05:00 +0000 2019",
        "30.04.2019 14:05",
        "4/30/19 2:05 PM",
        "2019年4月30日 14:05",
        "2019-04-30 10:05:00 EDT",
        "Tue Apr 30 07:05:00 PDT 2019",
        "2019-04-30 19:35:00 India Standard Time",
        "2019-04-30 16:05 Europe/Paris",
        "Tue Apr 30 2019 16:05:00 GMT+0200 (Central European Summer Time)",
        '"2019-04-30T14:05:00.000Z"',
        "2:05 PM · Apr 30, 2019",
        "4/30/19, 2:05\u202fp. m.",
        "1556633100000000",
        "1556633100",
        "1556633100000",
        "43585.586805556",
    ],
)
def test_times(written):
    times = TimeParser("in").parse(cells(written, ""))
    assert times.iloc[0] == pd.Timestamp("2019-04-30 14:05Z")
    assert times.isna().tolist() == [False, True]
    assert times.dtype == "datetime64[s, UTC]"


def test_an_unclear_date_needs_an_order_or_a_clear_neighbour():
    with pytest.raises(InputError, match=r"line 2: '03/04/2019'.*date_order="):
        parse_dates(cells("03/04/2019"), "in")
    assert parse_dates(cells("03/04/2019"), "in", "mdy").iloc[0].month == 3
    assert parse_dates(cells("03/04/2019", "13/04/2019"), "in").iloc[0].month == 4


@pytest.mark.parametrize("written", ["2019-02-30", "2019-13-04", "May 3"])
def test_what_is_no_date(written):
    with pytest.raises(InputError, match="not a date"):
        parse_dates(cells(written), "in")


@pytest.mark.parametrize("written", ["1234.5", "1234,5", "1.234,5", "1,234.5", "1 234,5"])
def test_numbers(written):
    assert parse_numbers(cells(written), "in").tolist() == [1234.5]


def test_a_lone_comma_before_three_digits_is_unclear_unless_it_counts():
    with pytest.raises(InputError, match="thousands"):
        parse_numbers(cells("1,234"), "in")
    assert parse_numbers(cells("1,234"), "in", whole=True).tolist() == [1234]


@pytest.mark.parametrize(
    "text",
    [
        "a, b\nc\n",
        "\ufeffa, b \r\n\r\nc\r\nc",
        '"a, b",,\nc,,\n',
        "Term;note\na, b;x\nc;y\n",
        '["a, b", "c"]',
    ],
)
def test_lists(tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode())
    assert read_list(tmp_path / "list", ["term"]) == ["a, b", "c"]
