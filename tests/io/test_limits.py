import gzip
import io
import random
import subprocess
import sys
import zipfile
from compression import zstd

import pandas as pd
import pytest
import xlsxwriter

from misinfo_cli.core.errors import InputError
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.io.tables.output import write_stream

CSV = b'id,user,date,lang,text,hashtags\n1,a,2019-04-30,en,"one, #two",[two]\n2,b,,en,three,\n'
CAPPED = """
import resource, sys
from misinfo_cli.cli.main import run
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
print(*(run(["posts", "convert", path, "-o", path + ".csv"]) for path in sys.argv[1:]))
"""


def zipped(*members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(f"{number}.csv", member)
    return data.getvalue()


def far_cell():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "x")
    return data.getvalue()


def written(format):
    write_stream(pd.read_csv(io.BytesIO(CSV)), data := io.BytesIO(), format)
    return data.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_what_passes_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    cases = [
        ("longer than 100,000", b"text\n" + b"a" * 100_001),
        ("too deeply", b'{"text":' + b"[" * 200_000),
        ("too long", b'{"text":' + b"1" * 10_000 + b"}"),
        ("XML entities", f'<!DOCTYPE a [<!ENTITY e0 "x">{laughs}]><author>&e10;</author>'.encode()),
        ("XML entities", b'<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><author>&e;</author>'),
        ("expands", gzip.compress(b"text\n") + gzip.compress(b"\n" * (1 << 20)) * 5000),
        ("expands", zstd.compress(b"text\n") + zstd.compress(b"a\n" * (1 << 20)) * 5000),
        ("expands", zipped(b"\n" * (40 << 20))),
        ("nest more than 3", zipped(zipped(zipped(zipped(CSV))))),
        ("spans over", far_cell()),
        ("columns", b"text" + b",a" * 20_000 + b"\n"),
    ]
    paths = [tmp_path / str(number) for number in range(len(cases))]
    for path, (_, data) in zip(paths, cases, strict=True):
        path.write_bytes(data)
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.stdout.split() == ["2"] * len(cases), run.stderr
    for line, (message, _) in zip(run.stderr.splitlines(), cases, strict=True):
        assert message in line


def test_many_small_bombs_share_one_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("misinfo_cli.io.files.unpacking.FREE_EXPANSION", 1 << 20)
    bomb = gzip.compress(b"lang,text\n" + (b"en," + b"a" * 9000 + b"\n") * 100)
    (tmp_path / "in").write_bytes(zipped(*[bomb] * 5))
    with pytest.raises(InputError, match="expands"):
        list(read_posts(tmp_path / "in"))


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress, zipped])
def test_a_cut_off_archive_is_not_taken_for_a_whole_one(tmp_path, pack):
    (tmp_path / "in").write_bytes(pack(CSV)[:-9])
    with pytest.raises(InputError, match="damaged or cut off"):
        list(read_posts(tmp_path / "in"))


SEEDS = {
    "csv": lambda: CSV,
    "utf-16": lambda: CSV.decode().encode("utf-16"),
    "xml": lambda: b'<author lang="en"><documents><document>a</document></documents></author>',
    "zip": lambda: zipped(gzip.compress(CSV, mtime=0)),
    **{name: lambda name=name: written(name) for name in ("json", "jsonl", "parquet", "xlsx")},
}
PIECES = [
    b'"',
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"9" * 20,
    b"\\ud800",
    b"/",
    b"&#0;",
]


def mutations(data, count, seed=0):
    chance = random.Random(seed)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(chance.randint(1, 3)):
            at, piece = chance.randrange(len(changed) + 1), chance.choice([*PIECES, b""])
            changed[at : at + chance.choice([0, len(piece), len(piece), 7])] = piece
        yield bytes(changed)


@pytest.mark.parametrize("count", [15, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", SEEDS)
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, kind, count):
    for data in mutations(SEEDS[kind](), count):
        (tmp_path / "in").write_bytes(data)
        try:
            write_stream(pd.concat(read_posts(tmp_path / "in")), out := io.BytesIO(), "csv")
            assert out.getvalue().decode().startswith("id,user,time,lang,text,")
        except InputError as error:
            assert "\n" not in str(error)
