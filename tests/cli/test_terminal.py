import pandas as pd
import pytest

from misinfo_cli.cli.terminal import show_table

METRICS = ("accuracy", "precision", "recall", "f1", "macro_f1", "roc_auc")


def scores(rows):
    values = {"": 0.938, "_low": 0.915, "_high": 0.9571}
    columns = {name + end: value for end, value in values.items() for name in METRICS}
    return pd.DataFrame({"method": [f"method{row}" for row in range(rows)], "n": 500, **columns})


@pytest.mark.parametrize("rows", [1, 3, 12])
def test_every_score_shows_with_its_interval(rows, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    show_table([scores(rows)])
    shown = capsys.readouterr().out
    assert shown.count("0.938 (0.915–0.957)") == rows * len(METRICS)
    assert max(map(len, shown.splitlines())) <= 80


def test_a_long_wide_table_keeps_its_text(capsys, monkeypatch, caplog):
    monkeypatch.setenv("COLUMNS", "60")
    caplog.set_level("INFO")
    show_table([pd.DataFrame({"id": range(400), "a": "1" * 30, "b": "2" * 30, "text": "the dam"})])
    assert "the dam" in capsys.readouterr().out
    assert "Showing 300 of 400 rows and 3 of 4 columns" in caplog.text


def test_help_is_whole_and_has_headings(misinfo):
    assert "..." not in misinfo("--help").out.partition("Commands:")[2]
    shown = misinfo("posts", "convert", "--help").out
    assert shown.index("Labels:") < shown.index("--label-map") < shown.index("Output:")


@pytest.mark.parametrize("right", ["posts inspect", "hkfake evaluate", "hatecrime trends fetch"])
def test_a_command_without_its_group(misinfo, right):
    result = misinfo(right.split()[-1], "posts.csv")
    assert result.code == 2
    assert f"'misinfo {right}'" in result.err


def test_a_report_is_html(misinfo, tmp_path):
    result = misinfo("posts", "inspect", "-", "--report", tmp_path / "r.pdf", stdin="text\nhi\n")
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
