import csv
import io
from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.files.sources import Source
from misinfo_cli.io.tables import delimited
from misinfo_cli.io.tables.grid import find_grid
from misinfo_cli.io.tables.reader import read_batches, read_table

CELLS = st.text('ab é,"\r\n\ufeff', max_size=40)
ROWS = st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=12)
QUOTING = st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])


def source(data):
    data = data.encode() if isinstance(data, str) else data
    return Source("in.csv", lambda: io.BytesIO(data), len(data))


def written(rows, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, quoting=quoting).writerows(rows)
    return text.getvalue()


def by_python(text):
    reader, rows, line = csv.reader(io.StringIO(text, newline=""), strict=True), {}, 1
    for cells in reader:
        rows[line], line = cells, reader.line_num + 1
    return rows


@given(ROWS, QUOTING)
def test_the_grid_finds_what_was_written(rows, quoting):
    text = written(rows, quoting)
    grid = find_grid(text.encode(), ",", 3, True)
    assert [grid.column(n).to_pylist() for n in range(3)] == list(
        map(list, zip(*rows, strict=True))
    )
    assert (grid.lines[:-1] + 1).tolist() == list(by_python(text))


@settings(max_examples=400)
@given(st.lists(st.sampled_from(["a", ",", '"', "\n", "\r", "a,b\n", '"a","b"\n']), max_size=9))
def test_whatever_has_a_grid_reads_the_same_in_python(pieces):
    text = "".join(pieces) + "\n"
    if grid := find_grid(text.encode(), ",", 2, True):
        cells = zip(grid.column(0).to_pylist(), grid.column(1).to_pylist(), strict=True)
        assert list(map(list, cells)) == list(by_python(text).values())


@given(ROWS, ROWS, QUOTING, st.sampled_from(["", '1,5" nails,x\n', "short\n"]), st.integers(1, 90))
def test_blocks_may_end_anywhere(before, after, quoting, odd, size):
    text = "id,text,label\n" + written(before, quoting) + odd + written(after, quoting)
    rows = list(by_python(text).items())[1:]
    expected = {line: [*cells, "", ""][:3] for line, cells in rows if "".join(cells).strip()}
    blocks = delimited._blocks

    def small(chunks, layout):
        data = b"".join(chunks)
        return blocks((data[at : at + size] for at in range(0, len(data), size)), layout)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_blocks", small)
        for peek in (None, lambda _: "text"):
            frames = read_batches(
                source(text), ["id", "text"], options=delimited.Options(peek=peek)
            )
            table = pd.concat(map(delimited.unpack, frames))
            assert dict(zip(table.index, table.to_numpy().tolist(), strict=True)) == expected


CLEAN = 'id,text,label\n1,"Olá, señor, ¿qué pasó?",fake\n2,NA,real\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n"),
        "My export\nDate,2020-01-01\n\n" + CLEAN,
        "sep=;\nid;text;label\n1;Olá, señor, ¿qué pasó?;fake\n2;NA;real\n",
        "id\ttext\tlabel\n1\tOlá, señor, ¿qué pasó?\tfake\n2\tNA\treal\n",
        'id, text, label\n1, "Olá, señor, ¿qué pasó?", fake\n2, NA, real\n',
        CLEAN.replace("2,NA", "\ufeffid,text,label\n2,NA"),
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(data):
    assert read_table(source(data), ["id", "text"]).to_dict("list") == {
        "id": ["1", "2"],
        "text": ["Olá, señor, ¿qué pasó?", "NA"],
        "label": ["fake", "real"],
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("香港警察今天在街上", "gb18030"),
        ("香港警察今天在街上", "big5"),
        ("It’s a café, olé", "cp1252"),
        ("işkur Türkiye", "cp1254"),
        ("Это фейк, не верьте", "cp1251"),
        ("هذا الخبر غير صحيح", "cp1256"),
    ],
)
def test_other_code_pages(text, encoding, caplog):
    caplog.set_level("INFO")
    table = read_table(source(f'id,text\n1,"{text}"\n'.encode(encoding)))
    assert table["text"].tolist() == [text]
    assert "MISINFO_CODE_PAGE" in caplog.text


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_a_stated_code_page_is_for_the_files_that_are_not_unicode(monkeypatch, encoding):
    monkeypatch.setenv("MISINFO_CODE_PAGE", "cp1250")
    assert read_table(source("text\nŁódź\n".encode(encoding)))["text"].tolist() == ["Łódź"]


def test_an_unknown_code_page_is_refused(monkeypatch):
    monkeypatch.setenv("MISINFO_CODE_PAGE", "klingon")
    with pytest.raises(InputError, match="MISINFO_CODE_PAGE is 'klingon'"):
        read_table(source("text\nhi\n"))


@pytest.mark.parametrize(
    "data", ["```csv\nid,text\n1,a\n2,b\n```\n", '{"id":1,"text":"a"},\n{"id":2,"text":"b"},\n']
)
def test_rows_that_were_copied_out_of_something_else(data):
    table = read_table(source(data), ["id", "text"])
    assert table.to_dict("list") == {"id": ["1", "2"], "text": ["a", "b"]}


def test_utf8_after_a_long_run_of_ascii(monkeypatch):
    monkeypatch.setattr("misinfo_cli.io.files.sources._ENCODING_SAMPLE", 5000)
    assert read_table(source("id,text\n" + "1,a\n" * 2000 + "2,é\n"))["text"].iloc[-1] == "é"


def test_quotes_in_a_plain_tab_separated_file_are_text():
    table = read_table(source('id\ttext\n1\t"No" he said\n2\t"open\n3\tend\n'))
    assert table["text"].tolist() == ['"No" he said', '"open', "end"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('id,text\n1,"a\nb"\n2,"open\n3,c\n4,d', "line 4: a quoted cell"),
        ('id,text\n1,"open\n2,"b"\n', "line 2: a quoted cell"),
        ("id,text\n1,a\n2,b\n3,c,d\n", "line 4: 3 cells under a header of 2"),
    ],
)
def test_a_broken_row_is_named(data, message):
    with pytest.raises(InputError, match=message):
        read_table(source(data), ["text"])


@pytest.mark.parametrize("end", [b'2,"half a', b'2,"two\nlines', '2,"香'.encode()[:-1]])
def test_a_cut_off_last_row_costs_that_row(end, caplog):
    table = read_table(source("id,text\n1,香港\n".encode() + end))
    assert table["text"].tolist() == ["香港"]
    assert "last line (3) is cut off" in caplog.text


def test_columns_without_a_name_or_with_the_same():
    table = read_table(source(",text,text,\n0,a,b,\n"), ["text"])
    assert table.to_dict("records") == [{"column_1": "0", "text": "a", "text_3": "b"}]


def strictly(data):
    frames = read_batches(source(data), ["id", "text"], options=delimited.Options(strict=True))
    return pd.concat(frames).to_numpy().tolist()


SAID = "they closed the bridge"


@pytest.mark.parametrize(
    ("data", "rows"),
    [
        ("id,text,user\n1,a\rb,ann\n2,c,bob\n", [["1", "a\rb", "ann"], ["2", "c", "bob"]]),
        ("id,text\n1,a\r\rb\n2,c\r3,d\n", [["1", "a\r\rb"], ["2", "c"], ["3", "d"]]),
        (
            "id,user,text\n1,a,b\nid,text,user\n2,d,c\nid,user,text\n3,e,f\n",
            [["1", "a", "b"], ["2", "c", "d"], ["3", "e", "f"]],
        ),
        ("id,text,note\n1,a,x\n2,b\n3,c\n", [["1", "a", "x"], ["2", "b", ""], ["3", "c", ""]]),
        ("text\tn\n1\ta\t5\n2\tb\t6\n", [["1", "a", "5"], ["2", "b", "6"]]),
    ],
)
def test_rows_are_put_back_under_their_columns(data, rows):
    assert strictly(data) == rows


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (f"id,text,label\n1,{SAID}\nand more,x\n2,{SAID},y\n", "line 2: 2 of the header's 3"),
        (f"id,text\n1,{SAID}\nagain\n2,{SAID}\nand again\n", "line 3: 1 of"),
        (f"id,date,text,n\n1,2020-01-01,{SAID},\n2,{SAID},5\n3,2020-01-01,{SAID},\n", "line 3"),
        ("id,user,text\n1,a,b\nid,text,likes\n2,c,5\n", "line 3: a header with other columns"),
        ("id,text\n1," + "a" * 10_000_001 + "\n", "longer than 10,000,000"),
    ],
    ids=range(5),
)
def test_a_row_that_does_not_fit_stops_the_reading(data, message):
    with pytest.raises(InputError, match=message):
        strictly(data)


@pytest.mark.parametrize(
    ("data", "columns", "rows"),
    [
        (",dam\n2019-01-06,40\n2019-01-13,48\n2019-01-20,5\n", ["column_1", "dam"], 3),
        ("week,1,2\n2019-01-06,1,2\n2019-01-13,1,2\n", ["week", "1", "2"], 2),
        (f"0,1\n0,{SAID}\n1,{SAID} again\n", ["0", "1"], 2),
        (f"When,What did you hear today?\n2019-01-06,{SAID}\n", None, 1),
        (f"a7\tx\t{SAID}\nb8\ty\t{SAID} again\n", ["column_1", "column_2", "column_3"], 2),
        ("ham\tOk\n" + f"ham\t{SAID}\n" * 3, ["column_1", "column_2"], 4),
        (f"{SAID}, I hear\n{SAID}, or not\n", ["column_1"], 2),
    ],
)
def test_whether_the_first_row_is_a_header(data, columns, rows):
    table = read_table(source(data), ["text"])
    assert (list(table), len(table)) == (columns or data.split("\n")[0].split(","), rows)


@pytest.mark.parametrize(("text", "first"), [("1/13/2021", "01-02"), ("1/3/2021", "02-01")])
def test_dates_that_a_spreadsheet_swapped(tmp_path, text, first):
    pd.DataFrame({"date": [date(2021, 2, 1), text]}).to_excel(tmp_path / "in.xlsx", index=False)
    assert read_table(tmp_path / "in.xlsx")["date"].iloc[0] == f"2021-{first}"
