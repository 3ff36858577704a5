import gzip
import json
import tarfile
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli.api import convert_posts
from misinfo_cli.io.posts.table import COLUMNS, read_posts
from misinfo_cli.io.tables.output import WRITERS, write_table

POSTS = """tweet_id,user_id,screen_name,created_at,lang,full_text,label
007,1,Ann,2019-06-09T23:59:59Z,en,Tom &amp;amp; Jerry #TV,Fake
1251405802318860289,2,Bob,2019-06-10T09:00:00+08:00,zh-TW,RT @x: 香港,real
3,2,Bob,,und,null,fake 
4,3,Cy,2019-07-01,fr,=1+1,Fake
"""  # noqa: W291


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    return tmp_path / "posts.csv"


def test_the_post_table(misinfo):
    assert misinfo("posts", "convert", "-", stdin=POSTS).out == (
        "id,user,time,lang,text,is_repost,hashtags,label,handle\n"
        "007,1,2019-06-09T23:59:59Z,en,Tom &amp; Jerry #TV,false,TV,Fake,Ann\n"
        "1251405802318860289,2,2019-06-10T01:00:00Z,zh,RT @x: 香港,true,,real,Bob\n"
        "3,2,,und,null,false,,Fake,Bob\n"
        "4,3,2019-07-01T00:00:00Z,fr,'=1+1,false,,Fake,Cy\n"
    )


def test_converting_twice_changes_nothing(misinfo):
    once = misinfo("posts", "convert", "-", stdin=POSTS).out
    assert misinfo("posts", "convert", "-", stdin=once).out == once


@pytest.mark.parametrize(
    ("options", "users", "note"),
    [
        (["--lang", "English,zh"], "1 2 2", "1 in other languages"),
        (["--to", "2019-06-09"], "1", "2 after --to; 1 without a time"),
        (["--from", "2019-06-10", "--to", "2019-06"], "2", "1 before --from; 1 after --to"),
        (["--from", "2019-06-10 02:00"], "3", "2 before --from"),
    ],
)
def test_selection_counts_what_it_drops(misinfo, posts, options, users, note):
    result = misinfo("posts", "convert", posts, *options)
    assert result.table["user"].tolist() == users.split()
    assert note in result.err


@pytest.mark.parametrize("listed", ["@ann\n3\n", "Handle,note\nhttps://x.com/ANN,a\ncy,b\n"])
def test_users_by_id_or_handle(misinfo, posts, tmp_path, listed):
    (tmp_path / "users.txt").write_text(listed)
    result = misinfo("posts", "convert", posts, "--users", tmp_path / "users.txt", "--label", "x")
    assert result.table[["user", "label"]].to_numpy().tolist() == [["1", "x"], ["3", "x"]]
    assert "2 by other users" in result.err


def test_files_with_different_columns_line_up(misinfo, tmp_path):
    (tmp_path / "a.csv").write_text("text,likes\none,5\n")
    (tmp_path / "b.jsonl").write_text(json.dumps({"place": "Oslo", "tweet": "two"}))
    (tmp_path / "README.txt").write_text("Notes, here\nand, more, than, that\n")
    (tmp_path / "empty.csv").touch()
    result = misinfo("posts", "convert", tmp_path)
    rows = result.table[["text", "likes", "place"]].astype(object).fillna("").to_numpy().tolist()
    assert rows == [["one", 5, ""], ["two", "", "Oslo"]]
    assert "Skipped 2 files" in result.err


def test_archives_are_read_and_never_extracted(misinfo, posts, tmp_path):
    (folder := tmp_path / "in").mkdir()
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("sub/a.csv.gz", gzip.compress(POSTS.encode()))
        archive.writestr("../evil.csv", POSTS)
        archive.writestr("__MACOSX/._a.csv", b"\0\0")
    with tarfile.open(folder / "b.tgz", "w:gz") as archive:
        archive.add(posts, "b.csv")
    assert len(misinfo("posts", "convert", folder).table) == 8
    assert not list(tmp_path.rglob("evil.csv"))


def test_a_missing_id_and_language_are_derived(misinfo):
    lines = "text\nThe vote was stolen, and they know it\n"
    lines += "Hoy el gobierno nos ha vuelto a mentir y nadie dice nada\n:)\n"
    lines += "Las vacunas contienen un microchip para controlar a la población\n"
    table = misinfo("posts", "convert", "-", stdin=lines).table
    assert table["lang"].tolist() == ["en", "es", "und", "es"]
    assert misinfo("posts", "convert", "-", stdin="text\n:)\n").table["id"][0] == table["id"][2]


@pytest.mark.parametrize(
    "cell", ["['a', 'b']", "['#a','＃b']", "[a, b]", "a|b", "[{'text': 'a'}, {'text': 'b'}]"]
)
def test_hashtag_cells(cell):
    table = pd.DataFrame({"text": "x #c", "lang": "en", "hashtags": [cell, "[]", None]})
    assert next(read_posts(table))["hashtags"].tolist() == ["a b", "", ""]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", [], "is empty"),
        (bytes(range(256)) * 9, [], "binary"),
        ("a,b\n1,2\n", [], "--text-column"),
        ('[{"text": "a"}, {"text": "b', [], "cut off"),
        ('{"text": "a"}\n{"text":\n{"text": "b"}\n{"text": "c"}\n', [], "from line 2"),
        ("text,date\na,03/04/2019\n", [], "--date-order"),
        ("text\na\n", ["--from", "soon"], "--from 'soon'"),
        ("text\na\n", ["--from", "2020", "--to", "2019"], "later than"),
        ("text\na\n", ["--lang", "klingon"], "two-letter"),
    ],
)
def test_bad_input_leaves_the_output_alone(misinfo, tmp_path, data, options, message):
    (tmp_path / "out.csv").write_text("old")
    result = misinfo("posts", "convert", "-", *options, "-o", tmp_path / "out.csv", stdin=data)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_spreadsheet_gets_text_not_a_formula(misinfo, posts, tmp_path):
    import openpyxl

    misinfo("posts", "convert", posts, "-o", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["E5"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_the_writer_refuses_batches_that_do_not_line_up(tmp_path):
    with pytest.raises(ValueError, match="differ"):
        write_table([pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]})], tmp_path / "out.csv")


TRICKY = ["NA", "=1+1", "&amp;lt;", '"', ",", "\t", ";", "\n", "\r", " ", "_x000D_", "#tag", "007"]
TEXTS = st.lists(st.sampled_from(TRICKY) | st.text(max_size=8), max_size=5).map("".join)


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=12)
@given(st.lists(TEXTS, min_size=1, max_size=8), st.integers(0, 2**31))
def test_the_post_table_survives_every_writer(tmp_path_factory, format, texts, second):
    time = pd.Timestamp(second, unit="s").isoformat()
    given = pd.DataFrame({"text": texts, "user": "0" + "9" * 19, "lang": "en", "time": time})
    table = convert_posts(given.assign(note=texts))
    path = tmp_path_factory.mktemp("trip") / f"posts.{format}"
    write_table(table, path)
    assert tuple(table.columns) == (*COLUMNS, "note")
    pd.testing.assert_frame_equal(convert_posts(path), table)


def test_keywords(misinfo):
    texts = ["#Vaccines harm", "Amsterdam", "the DAM\nbroke", "新疫苗來了", "c++ (5G)", "other"]
    table = pd.DataFrame({"text": texts, "lang": "en"})
    options = ["--contains", "vaccin,dam broke", "--contains", "疫苗,(5g)"]
    result = misinfo("posts", "convert", "-", *options, stdin=table.to_csv())
    assert result.table["text"].tolist() == [texts[0], *texts[2:5]]
    assert "2 without a keyword" in result.err
    assert convert_posts(table, contains="dam")["text"].tolist() == [texts[2]]


def test_a_wildcard_that_the_shell_left(posts):
    assert len(convert_posts(str(posts.with_name("*.csv")), end="2019-06")) == 2
