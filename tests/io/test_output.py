import io
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.io.output import write_stream, write_table
from misinfo_cli.io.posts import is_translated
from misinfo_cli.io.tables import read_table

RUNS = [
    '=HYPERLINK("x")', "=1+1", "\t=A1", "+SUM(A1)", "@SUM(1)", "-2+3", "-A1", "'=1",
    "-2+3+cmd|' /C calc'!A0", "@ann hi\n+WEBSERVICE(A1)",
]  # fmt: skip
HARMLESS = [
    "@ann hello",
    "-3",
    "-1e-05",
    "+1 agreed",
    "- a list",
    "@ann so (not) fair!",
    "'tis",
    "=",
]


@pytest.mark.parametrize("text", RUNS + HARMLESS)
def test_only_cells_that_could_run_are_escaped(text):
    write_stream(pd.DataFrame({"n": [-3], "text": [text]}), stream := io.BytesIO(), "csv")
    written = pd.read_csv(io.BytesIO(stream.getvalue()), dtype=str).iloc[0].tolist()
    assert written == ["-3", "'" + text if text in RUNS else text]


@given(st.lists(st.text("'=+-@A1( \n", max_size=6), min_size=1), st.sampled_from(["csv", "tsv"]))
def test_the_reader_undoes_the_escapes(tmp_path, texts, format):
    table = pd.DataFrame({"id": "x", "=text": texts})
    write_table(table, tmp_path / f"t.{format}")
    assert read_table(tmp_path / f"t.{format}", ["id"])["=text"].tolist() == texts


def test_an_input_inside_a_folder_is_not_replaced(misinfo, tmp_path):
    (tmp_path / "a.csv").write_text(content := "text\nhello there\n")
    result = misinfo("posts", "inspect", tmp_path, "-o", tmp_path / "a.csv")
    assert (result.code, (tmp_path / "a.csv").read_text()) == (2, content)
    assert "also an input" in result.err
    assert misinfo("posts", "convert", tmp_path, "-o", tmp_path / "new.csv").code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_writing_to_stdout_by_name_keeps_the_log(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    command = [sys.executable, "-c", "from misinfo_cli.cli.main import main; main()"]
    command += ["posts", "convert", "-", "-o", "/dev/stdout"]
    with log.open("ab") as appended:
        subprocess.run(command, input=b"id,lang,text\n7,en,hi\n", stdout=appended, check=True)
    assert log.read_text().splitlines()[::2] == ["before", "7,,,en,hi,false,,"]


def test_a_column_called_original_text_is_no_translation():
    rows = [
        ("zh", "The police came to the bridge and they closed it", "警察來了。", True),
        ("zh", "Go Hong Kong!", "香港加油！", True),
        ("zh", "天氣很好 https://example.org/a-long", "天氣很好 example.org/a-lo...", False),
        ("fr", "Oui https://example.org/a-long", "Oui example.org/a-lo...", False),
        ("fr", "le pont est fait de fromage", "Le pont est fait de fromage, hélas", False),
    ]
    posts = pd.DataFrame(rows, columns=["lang", "text", "original_text", "right"])
    assert is_translated(posts).tolist() == posts["right"].tolist()
    assert is_translated(posts.assign(translated_from="zh")).all()
