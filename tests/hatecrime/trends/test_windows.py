from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.hatecrime.trends.queries import FIRST_SUNDAY, last_saturday, windows


@given(st.dates(date(2000, 1, 1), date(2030, 1, 1)), st.integers(0, 9000))
def test_windows_are_weekly_whole_overlapping_and_cover_the_span(start, days):
    end = max(start + timedelta(days), FIRST_SUNDAY)
    spans = windows(start, last_saturday(end, date(2060, 1, 1)))
    assert spans[0][0] <= max(start, FIRST_SUNDAY)
    assert spans[-1][1] >= end
    for first, last in spans:
        assert 270 <= (last - first).days < 1889
        assert (first.weekday(), last.weekday()) == (6, 5)
    assert all((before[1] - after[0]).days > 700 for before, after in pairwise(spans))


@pytest.mark.parametrize(("day", "saturday"), [(10, 3), (11, 3), (12, 10), (17, 10)])
def test_a_week_is_asked_for_from_the_monday_after_it(day, saturday):
    assert last_saturday(None, date(2026, 1, day)) == date(2026, 1, saturday)
