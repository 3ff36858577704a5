import subprocess
import sys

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
def test_a_damaged_cache_costs_only_time(folder, caplog, start):
    cache.put_many("kind", {b"a": b"1"})
    file = next(folder.iterdir())
    file.write_bytes(file.read_bytes()[:start].ljust(file.stat().st_size, b"x"))
    cache.put_many("kind", {b"b": b"2"})
    assert cache.get_many("kind", [b"a"]) == {}
    assert caplog.text.count("cache clear") == 1
    cache.clear()
    cache.put_many("kind", {b"b": b"2"})
    assert cache.get_many("kind", [b"b"]) == {b"b": b"2"}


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
