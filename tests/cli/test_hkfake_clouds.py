import pytest
from PIL import Image

from misinfo_cli.report.posts import clouds as drawing
from misinfo_cli.report.posts.clouds import best_font, drawable

POSTS = """lang,label,text
en,real,RT @reporter: The police’s Police don't march in 2019 #protest https://t.co/link
en,real,Crowds march &amp; police watch
zh,fake,我們支持香港警察，香港警察加油！ #暴徒
"""


@pytest.fixture
def clouds(misinfo):
    return lambda *options, posts=POSTS: misinfo("hkfake", "clouds", "-", *options, stdin=posts)


def test_counts_leave_out_entities_and_stop_words_and_cut_chinese(clouds):
    table = clouds().table.set_index("word")
    real, fake = (table.loc[table["group"] == label, "count"] for label in ("real", "fake"))
    assert real.to_dict() == {"police": 3, "march": 2, "crowds": 1, "watch": 1}
    assert fake.to_dict() == {"香港": 2, "警察": 2, "支持": 1, "加油": 1}


@pytest.mark.parametrize(
    ("by", "groups"),
    [("lang", ["en", "zh"]), ("both", ["real, en", "fake, zh"]), ("none", ["all"])],
)
def test_groups(clouds, by, groups):
    assert clouds("--by", by, "--words", 1).table["group"].tolist() == groups


def test_400_words_are_kept_after_the_excluded(clouds):
    posts = "lang,text\nen," + " ".join(f"w{number:03}" for number in range(500))
    table = clouds("--exclude", "W000", posts=posts).table
    assert table["word"].tolist() == [f"w{number:03}" for number in range(1, 401)]
    assert set(table["group"]) == {"en"}


def test_the_same_seed_draws_the_same_picture(clouds, tmp_path):
    english = POSTS.rsplit("zh,", 1)[0]
    page, first, second = (tmp_path / name for name in ("page.html", "1.png", "2.png"))
    assert clouds("-o", first, "--report", page, posts=english).code == 0
    assert clouds("-o", second, posts=english).out == ""
    assert first.read_bytes() == second.read_bytes()
    with Image.open(first) as picture:
        assert sum(picture.convert("L").histogram()[:200]) > 10_000
    assert "<img" in page.read_text()


def test_chinese_is_drawn_in_a_font_that_has_it(clouds, tmp_path):
    if not drawable(best_font({"香港": 1}), ["香港"]):
        pytest.skip("needs a Chinese font")
    result = clouds("--figures", tmp_path)
    assert (result.code, "Warning" in result.err) == (0, False)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["01-real.png", "02-fake.png"]


def test_without_a_chinese_font_it_says_how_to_get_one(clouds, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "findSystemFonts", list)
    result = clouds("-o", tmp_path / "clouds.png")
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert "fonts-noto-cjk" in result.err


def test_a_stray_word_without_glyphs_is_left_out(clouds, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "findSystemFonts", list)
    result = clouds("-o", tmp_path / "clouds.png", posts="lang,text\nen,香港" + " police" * 30)
    assert result.code == 0
    assert "such as 香港; they are left out" in result.err


@pytest.mark.parametrize(
    ("options", "posts", "message"),
    [
        (["--by", "label"], "text\nhello world", "--by lang"),
        ([], "text\nthe #only @words", "no words"),
        (["--font", __file__], POSTS, "not a font"),
    ],
)
def test_bad_input(clouds, tmp_path, options, posts, message):
    result = clouds(*options, "-o", tmp_path / "clouds.png", posts=posts)
    assert result.code == 2
    assert message in result.err
