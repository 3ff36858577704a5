"""Files of incidents from which a careless rule would lose many."""

import json

import pandas as pd
import pytest

from misinfo_cli import api, hatecrime
from misinfo_cli.core.errors import InputError

DAYS = pd.date_range("2019-01-06", periods=12, freq="3D").astype(str)


def total(table, **options):
    return api.count_crimes(table, **options)["count"].sum()


def test_a_column_for_each_kind_of_bias():
    table = pd.DataFrame({"date": DAYS, "age_bias": ["NO", "NO", "NO", "YES"] * 3})
    table["race_bias"] = ["Black", "None", "Asian", "None"] * 3
    table["religion_bias"] = ["None", "Jewish", "Muslim", "None"] * 3
    assert (total(table), total(table, bias="muslim"), total(table, bias="asian")) == (12, 3, 3)


def test_a_guessed_column_may_not_discard_much():
    table = pd.DataFrame({"date": DAYS, "race_bias": ["Black", "None"] * 6})
    with pytest.raises(InputError, match="6 of 12 rows have no bias in 'race_bias'"):
        total(table)
    assert (total(table, bias_column="race_bias"), total(table, all_crimes=True)) == (6, 12)


def test_a_column_of_offences_that_is_called_bias():
    table = pd.DataFrame(
        {"date": DAYS, "Bias": "Arson", "Bias Code": ["Anti-Jewish", "Anti-Gay"] * 6}
    )
    assert total(table, bias="jewish") == 6


@pytest.mark.parametrize("name", ["case_number", "incident_id"])
def test_each_agency_numbers_its_own_cases(name):
    table = pd.DataFrame({"date": DAYS, name: [f"19-{n // 2}" for n in range(12)]})
    named = table.assign(agency=["Harbour PD", "Hill PD"] * 6)
    assert total(named) == total([named[::2], named[1::2]]) == total([named, named]) == 12
    assert total([table[::2], table[1::2]]) == 12


@pytest.mark.parametrize("mistyped", ["2020-12-30", "2017-02-01"])
def test_one_mistyped_date_makes_no_zeros(mistyped):
    days = pd.date_range("2018-01-07", "2019-12-28").astype(str)
    counts = api.count_crimes(pd.DataFrame({"date": [*days, mistyped], "bias": "Anti-X"}))["count"]
    assert set(counts) == {7}


def test_an_event_is_not_made_of_a_silence():
    days = pd.Series(pd.date_range("2012-01-01", "2019-12-31"))
    incidents = pd.DataFrame({"date": days[~days.between("2017-02-01", "2017-11-30")], "bias": "x"})
    row = hatecrime.event_test(incidents, "2016-11-01").table.iloc[0]
    assert row["weeks"] < 15 and row["rate_ratio"] == pytest.approx(1, abs=0.1)


def test_wikipedia_leaves_out_its_zeros_and_has_numbers_for_terms(tmp_path):
    days = pd.date_range("2020-01-05", periods=28).delete([3, 9, 10])
    items = [
        {"project": "en.wikipedia", "article": "1984", "timestamp": f"{day:%Y%m%d}00", "views": 7}
        for day in days
    ]
    (tmp_path / "views.json").write_text(json.dumps({"items": items}))
    assert hatecrime.read_searches(tmp_path / "views.json").table["1984"].tolist() == [6, 5, 7, 7]
