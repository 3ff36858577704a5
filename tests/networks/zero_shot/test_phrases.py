import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.networks.zero_shot.phrases import EMOTIONS, IDIOMS, read_phrases, slug


def test_the_paper_has_8_emotions_and_44_idioms():
    assert (len(set(EMOTIONS)), len({slug(idiom) for idiom in IDIOMS})) == (8, 44)


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("Wake up!", "wake_up"),
        ("It's a cover-up", "its_a_cover_up"),
        ("They’re out to get us", "theyre_out_to_get_us"),
        ("¡Despierta, España!", "despierta_españa"),
    ],
)
def test_slug(phrase, name):
    assert slug(phrase) == name


@given(st.text())
def test_a_slug_is_safe_in_any_table(phrase):
    assert not set(slug(phrase)) & set(" ,;\t\r\n\"'=+-@")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "idioms.txt"
    path.write_bytes(" Do  your résumé \r\n\r\nSheeple, wake up\r\n".encode(encoding))
    assert read_phrases(path) == ("Do your résumé", "Sheeple, wake up")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "empty"),
        (b"Wake up\nwake up!\n", "share a column"),
        (b"???\n", "no letter"),
        (b"a" * 201, "over 200"),
        (bytes(range(256)), "binary|not text"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "idioms.txt"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"idioms.txt.*({cause})"):
        read_phrases(path)
