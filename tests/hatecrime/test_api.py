import subprocess
import sys

import pandas as pd
import pytest

from misinfo_cli import hatecrime
from misinfo_cli.core.errors import InputError


def test_every_name_is_exported_and_none_is_imported_early():
    assert all(callable(getattr(hatecrime, name)) for name in hatecrime.__all__)
    script = (
        "import sys, misinfo_cli.hatecrime as h; assert 'pandas' not in sys.modules;"
        "h.sound_test; assert not {'scipy', 'sklearn', 'numba', 'pycountry'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_path_a_table_and_a_series_give_the_same(study):
    def table(crimes, searches):
        return hatecrime.sound_test(crimes, searches, [2], cnn=False).table

    incidents, searches = (pd.read_csv(path) for path in study)
    expected, counts = table(str(study[0]), study[1]), hatecrime.weekly_counts(study[0])
    indexed = searches.set_index(pd.to_datetime(searches.pop("week")))
    for crimes in (incidents, incidents["incident_date"], counts, counts.to_period("W-SAT")):
        pd.testing.assert_frame_equal(table(crimes, indexed), expected)
    one = table(hatecrime.read_crimes([study[0]]), indexed.iloc[:, 0])
    assert one["effect_percent"][0] == pytest.approx(expected["effect_percent"][0])


def test_a_lone_string_stands_for_a_list():
    table = pd.DataFrame({"date": ["2019-01-01", "2019-01-09"], "state": ["MI", "OH"]})
    assert hatecrime.read_crimes(table, state="Ohio", start="2019-01-02").region == "US-OH"


@pytest.mark.parametrize(
    ("crimes", "message"),
    [
        ("/no/such.csv", "/no/such.csv: no such"),
        (5, "Give a path"),
        (pd.Series([1, 2]), "date_column="),
    ],
)
def test_errors_make_sense_from_python(crimes, message):
    with pytest.raises(InputError, match=message):
        hatecrime.read_crimes(crimes)
