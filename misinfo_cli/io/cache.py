"""The cache: bytes by hash in one SQLite file. It is safe to delete, share, or lose."""

import hashlib
import logging
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import platformdirs

from misinfo_cli.core.errors import InputError

log = logging.getLogger(__name__)

DEFAULT_CAP_MB = 2048
_FILE = "cache.sqlite"
# At the cap the cheapest entries go first: translations may be paid for, and BART's scores take
# days. Any kind that is not named here takes seconds to make again.
_WORTH = """
    case when kind in ('translation', 'model names') then 3 when kind = 'zero-shot scores' then 2
    when kind in ('teacher states', 'hatecrime fits') then 1 else 0 end
"""
_SCHEMA = f"""
    create table if not exists entries (kind, key, value, stored, primary key (kind, key));
    create index if not exists by_worth on entries ({_WORTH}, stored);
"""
_EVICT = f"""
    delete from entries where rowid in (
        select rowid from entries
        where {_WORTH} = (select {_WORTH} from entries order by {_WORTH} limit 1)
        order by stored limit 100
    )
"""


def folder() -> Path:
    """`MISINFO_CACHE`, or the platform's cache folder."""
    return Path(os.environ.get("MISINFO_CACHE") or platformdirs.user_cache_dir("misinfo"))


def cap() -> int:
    """The most bytes that the cache keeps: `MISINFO_CACHE_MB`, or the default."""
    megabytes = os.environ.get("MISINFO_CACHE_MB") or str(DEFAULT_CAP_MB)
    if not megabytes.isdecimal():
        raise InputError(f"MISINFO_CACHE_MB is {megabytes!r}; set it to a whole number.")
    return int(megabytes) << 20


def key(*parts: str | bytes) -> bytes:
    """A hash of everything that a cached value depends on."""
    digest = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8) + data)
    return digest.digest()


def get_many(kind: str, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    """The values that the cache holds for any of `keys`."""
    found: dict[bytes, bytes] = {}
    with _database() as database:
        for wanted in keys:
            query = "select key, value from entries where kind = ? and key = ?"
            found.update(database.execute(query, (kind, wanted)))
    return found


def put_many(kind: str, values: Mapping[bytes, bytes]) -> None:
    """Store `values`, and past the cap drop the oldest of the entries that are cheapest to make."""
    with _database() as database:
        now = time.time()
        rows = ((kind, name, value, now) for name, value in values.items())
        database.executemany("replace into entries values (?, ?, ?, ?)", rows)
        while _bytes_used(database) > cap():
            if not database.execute(_EVICT).rowcount:
                break


def contents() -> list[tuple[str, int, int]]:
    """Each kind of entry with its count and its bytes."""
    rows: list[tuple[str, int, int]] = []
    with _database() as database:
        rows += database.execute(
            "select kind, count(*), sum(length(value)) from entries group by 1"
        )
    return rows


def clear() -> None:
    """Delete the cache's own files, and nothing else in its folder."""
    for path in folder().glob(f"{_FILE}*"):
        path.unlink(missing_ok=True)


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"pragma {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. A cache that fails costs time, never the result."""
    path = folder() / _FILE
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        database = sqlite3.connect(path, timeout=60)
        database.executescript(_SCHEMA)
    except (OSError, sqlite3.Error) as error:
        _warn_once(path, str(error))
        database = sqlite3.connect(":memory:")
        database.executescript(_SCHEMA)
    try:
        with closing(database), database:
            yield database
    except sqlite3.Error as error:
        _warn_once(path, str(error))


@cache
def _warn_once(path: Path, cause: str) -> None:
    log.warning("Working without the cache at %s (%s). Try `misinfo cache clear`.", path, cause)
