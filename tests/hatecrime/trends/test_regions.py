import pytest

from misinfo_cli.core.errors import InputError
from misinfo_cli.hatecrime.states import STATES, state_code, state_of
from misinfo_cli.hatecrime.trends.regions import parse_geo


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("us-mi", "US-MI"),
        ("MI", "US-MI"),
        ("Michigan", "US-MI"),
        ("密歇根州", "US-MI"),
        ("US-NB", "US-NE"),
        ("US-MI-505", "US-MI-505"),
        ("CA", "CA"),
        ("Estados Unidos", "US"),
        ("Guinea-Bissau", "GW"),
        ("Ontario", "CA-ON"),
        ("Worldwide", "WORLD"),
    ],
)
def test_codes(text, code):
    assert parse_geo(text) == code


@pytest.mark.parametrize("text", ["Georgia", "US-", "US-ZZ", "ZZ", "Atlantis", ""])
def test_what_is_no_one_region_is_refused(text):
    with pytest.raises(InputError, match="geo="):
        parse_geo(text)


def test_states():
    assert [state_code(text) for text in ("nb", "new york", "US-DC", "FS")] == [
        "NE", "NY", "DC", None
    ]  # fmt: skip
    assert STATES["MI"] == "Michigan"
    assert [state_of(geo) for geo in ("US-MI-505", "US", "CA-ON", None)] == ["MI", None, None, None]
