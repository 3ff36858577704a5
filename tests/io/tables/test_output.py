import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.scratch import scratch_folder
from misinfo_cli.io.posts.table import is_translated
from misinfo_cli.io.tables.output import write_stream, write_table
from misinfo_cli.io.tables.reader import read_table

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


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("t.md", r"| \[a\](b) \| \<i\> macro_f1 \_x\_ 5% \\input{y} | \>0.999 (0.500–1.000) |"),
        (
            "t.tex",
            r"{[}a{]}(b) \textbar{} \textless{}i\textgreater{} macro\_f1 \_x\_ 5\% "
            r"\textbackslash{}input\{y\} & \textgreater{}0.999 (0.500--1.000) \\",
        ),
    ],
)
def test_a_table_for_a_paper(tmp_path, name, row):
    text = "[a](b) | <i>\nmacro_f1 _x_ 5% \\input{y}"
    table = pd.DataFrame({"text": [text], "p": 0.9999, "p_low": 0.5, "p_high": 1.0})
    write_table(table, tmp_path / name)
    assert row in (tmp_path / name).read_text("utf-8").splitlines()


def test_saving_under_windows_rules(tmp_path, monkeypatch):
    """It syncs only a file that is open for writing, and does not replace one that is open."""

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "fsync", lambda descriptor: os.write(descriptor, b""))
    write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.csv")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match="Close any program"):
        write_table(pd.DataFrame({"a": [2]}), tmp_path / "t.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]


def test_a_full_temporary_folder_is_named():
    with pytest.raises(InputError, match="set TMPDIR"), scratch_folder():
        raise RuntimeError(f"IO Error: could not write: {os.strerror(errno.ENOSPC)}")
