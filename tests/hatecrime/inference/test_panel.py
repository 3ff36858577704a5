import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from misinfo_cli import hatecrime
from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.inference.regression import shift
from misinfo_cli.hatecrime.states import STATES

WEEKS = pd.date_range("2015-01-04", periods=156, freq="7D")


def panel(regions=20, effect=0.0, seed=0):
    """National news lifts every region's searches, and its crime a week later."""
    rng, crimes, searches = np.random.default_rng(seed), [], []
    news = lfilter([0.8], [1, -0.6], rng.normal(size=len(WEEKS)))
    for code in list(STATES)[:regions]:
        own = lfilter([0.6], [1, -0.8], rng.normal(size=(2, len(WEEKS))))
        logs = 0.3 * shift(news, 1) + effect * shift(own[0], 2)
        counts = rng.poisson(rng.uniform(3, 15) * np.exp(logs))
        crimes.append(pd.DataFrame({"week": WEEKS, "count": counts, "region": f"US-{code}"}))
        terms = dict(zip("ab", (60 + 8 * (own + news)).round(), strict=True))
        searches.append(pd.DataFrame({"week": WEEKS, "geo": f"US-{code}"} | terms))
    return pd.concat(crimes), pd.concat(searches)


def test_a_local_effect_is_found_beside_each_states(misinfo, save, tmp_path):
    crimes, searches = panel(effect=0.08)
    outputs = "--state-effects", tmp_path / "states.csv", "--report", tmp_path / "page.html"
    result = misinfo(
        "hatecrime", "test", save(crimes), save(searches, "s.csv"), "--panel", *outputs
    )
    alarms = result.table.query("significant")
    assert set(alarms["term"]) == {"a"}
    row = next(alarms.itertuples())
    assert (row.term, row.lag, row.regions, row.weeks) == ("a", 2, 20, 156)
    # The searches' SD includes the news, and is about 1.4 times that of their local part.
    assert row.effect_low < 100 * np.expm1(0.08 * 1.35) < row.effect_high
    states = pd.read_csv(tmp_path / "states.csv").query("term == 'a'")
    assert states["region"].nunique() == 20
    assert states["effect_percent"].mean() == pytest.approx(row.effect_percent, abs=3)
    assert "in 20 regions" in result.err
    assert "in each region" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("regions", [4, 20])
def test_national_news_is_a_link_only_in_the_sum(regions):
    crimes, searches = panel(regions)
    national = searches.groupby("week")[["a", "b"]].mean()
    assert hatecrime.sound_test(crimes, national, cnn=False).table["significant"].any()
    assert not hatecrime.panel_test(crimes, searches).table["significant"].any()


def test_a_year_of_zeros_is_a_year_of_not_reporting():
    crimes, searches = panel(4)
    silent = (crimes["region"] == "US-AK") & (crimes["week"].dt.year == 2016)
    zeros = hatecrime.panel_test(crimes.assign(count=crimes["count"].mask(silent, 0)), searches)
    pd.testing.assert_frame_equal(
        zeros.table, hatecrime.panel_test(crimes[~silent], searches).table
    )
    assert "US-AK (52)" in " ".join(zeros.paired.caveats)


def test_a_region_may_lack_a_term_and_have_its_own_controls():
    crimes, searches = panel(4)
    control = searches[["week", "geo"]].assign(rain=np.arange(len(searches)) % 11)
    searches["b"] = searches["b"].mask(searches["geo"] == "US-AL")
    links = hatecrime.panel_test(crimes, searches, [2], control=control, exclude="2016-01-05")
    assert links.table[["regions", "weeks"]].values.tolist() == [[4, 155], [3, 155]]
    assert links.regions["effect_percent"].isna().sum() == 1


def test_a_panel_needs_each_regions_own_searches():
    crimes, searches = panel(3)
    with pytest.raises(InputError, match="two or more regions"):
        hatecrime.panel_test(crimes, searches[searches["geo"] == "US-AL"])
    copied = searches.assign(a=np.tile(searches["a"][:156], 3)).drop(columns="b")
    with pytest.raises(InputError, match="the same in every region"):
        hatecrime.panel_test(crimes, copied)
    with pytest.raises(InputError, match="does not tell the states apart"):
        hatecrime.panel_test(crimes.groupby("week")["count"].sum(), searches)


def test_one_state_takes_its_own_searches_from_a_panels_table(misinfo, save):
    crimes, searches = panel(3)
    files = save(crimes), save(searches, "s.csv")
    assert "from US-AL" in misinfo("hatecrime", "test", *files, "--state", "AL", "--no-cnn").err
    assert "--panel" in misinfo("hatecrime", "test", *files, "--no-cnn").err
