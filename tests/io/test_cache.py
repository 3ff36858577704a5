import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from misinfo_cli.io import cache

WRITER = """
import sys
from misinfo_cli.io import cache
for n in range(25):
    cache.put_many("kind", {cache.key(sys.argv[1], str(n)): b"v"})
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_values_come_back_and_are_private(folder):
    cache.put_many("kind", {b"a": b"1"})
    assert cache.get_many("kind", [b"a", b"b"]) == {b"a": b"1"}
    assert cache.get_many("other", [b"a"]) == {}
    assert all(path.stat().st_mode & 0o077 == 0 for path in (folder, *folder.iterdir()))


def test_keys_tell_where_parts_end():
    assert cache.key("ab", "c") != cache.key("a", "bc")


def test_the_oldest_entries_go_at_the_cap(monkeypatch):
    monkeypatch.setenv("MISINFO_CACHE_MB", "1")
    for number in range(3):
        cache.put_many("kind", {bytes([number, n]): bytes(2000) for n in range(200)})
    assert list(cache.get_many("kind", [b"\0\0", b"\2\0"])) == [b"\2\0"]
    assert cache.contents()[0][2] <= 1 << 20


@pytest.mark.parametrize("start", [0, 4096])
def test_a_ruined_cache_is_made_again(folder, caplog, start):
    cache.put_many("kind", {b"a": b"1"})
    file = next(folder.iterdir())
    file.write_bytes(file.read_bytes()[:start].ljust(file.stat().st_size, b"x"))
    assert cache.cached_value("kind", b"a", lambda: b"again") == b"again"
    assert cache.get_many("kind", [b"a"]) == {b"a": b"again"}
    assert list(folder.iterdir()) == [file]
    assert "without the cache" not in caplog.text


@pytest.mark.parametrize("seed", range(30))
def test_damage_anywhere_changes_no_value_and_costs_few(folder, seed):
    chance = random.Random(seed)
    values = {bytes([n]): chance.randbytes(20_000) for n in range(20)}
    cache.put_many("translation", values)
    data = bytearray((file := next(folder.iterdir())).read_bytes())
    size = chance.choice([1, 4096])
    start = chance.randrange(5 * 4096, len(data) - size, size)
    data[start : start + size] = bytes(size)
    file.write_bytes(data)
    asked = []

    def compute(missing):
        asked.extend(missing)
        yield {name: values[name] for name in missing}

    assert cache.cached_map("translation", {name: name for name in values}, compute) == values
    assert cache.get_many("translation", values) == values
    assert len(asked) <= 5


def test_a_cut_entry_is_computed_again(folder):
    cache.put_many("kind", {b"a": b"whole"})
    with closing(sqlite3.connect(next(folder.iterdir()))) as database, database:
        database.execute("update entries set value = substr(value, 1, 2)")
    assert cache.cached_value("kind", b"a", lambda: b"whole") == b"whole"


def test_a_cache_without_checksums_keeps_what_was_paid_for(folder):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "cache.sqlite")) as database, database:
        database.execute("create table entries (kind, key, value, stored, primary key (kind, key))")
        rows = [(kind, b"a", b"1", 0) for kind in ("translation", "converted networks")]
        database.executemany("insert into entries values (?, ?, ?, ?)", rows)
    assert cache.get_many("translation", [b"a"]) == {b"a": b"1"}
    assert cache.get_many("converted networks", [b"a"]) == {}


def test_a_read_only_cache_still_answers(monkeypatch, caplog):
    cache.put_many("kind", {b"a": b"1"})
    connect = cache.sqlite3.connect

    # File modes do not bind root, who runs the tests in a container.
    def refuse(*_, **__):
        raise PermissionError("read-only file system")

    monkeypatch.setattr(cache.Path, "touch", refuse)
    monkeypatch.setattr(
        cache.sqlite3, "connect", lambda path, **_: connect(f"file:{path}?mode=ro", uri=True)
    )
    cache.put_many("kind", {b"b": b"2"})
    assert cache.get_many("kind", [b"a", b"b"]) == {b"a": b"1"}
    assert "readonly" in caplog.text


def test_a_cache_that_cannot_be_made(folder, caplog):
    folder.write_text("a file")
    cache.put_many("kind", {b"a": b"1"})
    assert cache.get_many("kind", [b"a"]) == {}
    assert "without the cache" in caplog.text


def test_two_runs_share_it():
    runs = [subprocess.Popen([sys.executable, "-c", WRITER, name]) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert cache.contents() == [("kind", 50, 50)]


@pytest.mark.parametrize("dear", ["translation", "zero-shot scores", "teacher states"])
def test_cheap_entries_never_push_out_dear_ones(monkeypatch, dear):
    monkeypatch.setenv("MISINFO_CACHE_MB", "1")
    keys = [bytes([n]) for n in range(200)]
    cache.put_many(dear, dict.fromkeys(keys, bytes(2000)))
    cache.put_many("sentence embeddings", {key: bytes(9000) for key in keys})
    cache.put_many("converted networks", {b"large": bytes(2 << 20)})
    assert len(cache.get_many(dear, keys)) == 200
    assert sum(size for _, _, size in cache.contents()) <= 1 << 20
