"""The cache: bytes by hash in one SQLite file. It is safe to delete, share, damage or lose."""

import hashlib
import logging
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import platformdirs

import misinfo_cli
from misinfo_cli.core.errors import InputError

log = logging.getLogger(__name__)

DEFAULT_CAP_MB = 2048
_FILE, _LIBRARIES = "cache.sqlite", "libraries"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# At the cap the cheapest entries go first: translations may be paid for, and BART's scores take
# days. Any kind that is not named here takes seconds to make again.
_WORTH = """
    case when kind in ('translation', 'model names') then 3 when kind = 'zero-shot scores' then 2
    when kind in ('teacher states', 'hatecrime fits') then 1 else 0 end
"""
_SCHEMA = f"""
    create table if not exists entries (
        kind, key, value, stored, checksum, primary key (kind, key)
    );
    create index if not exists by_worth on entries ({_WORTH}, stored);
"""
# Version 0.2 stored no checksums. What is costly to make again is taken as it is.
_ADD_CHECKSUMS = f"""
    begin immediate;
    alter table entries add column checksum;
    delete from entries where {_WORTH} = 0;
    update entries set checksum = checksum(key, value);
    commit;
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


def cached_map[T](
    kind: str, keys: Mapping[T, bytes], compute: Callable[[list[T]], Iterable[Mapping[T, bytes]]]
) -> dict[T, bytes]:
    """The value of each item of `keys`, from the cache or else from `compute`.

    `compute` gets the missing items and yields their values in batches. Each batch is stored as it
    comes, so a run that was stopped goes on where it was.
    """
    stored = get_many(kind, keys.values())
    values = {item: stored[name] for item, name in keys.items() if name in stored}
    if missing := [item for item in keys if item not in values]:
        for batch in compute(missing):
            put_many(kind, {keys[item]: value for item, value in batch.items()})
            values.update(batch)
    return values


def cached_value(kind: str, name: bytes, compute: Callable[[], bytes]) -> bytes:
    """One value, from the cache or else from `compute`."""
    return cached_map(kind, {name: name}, lambda _: [{name: compute()}])[name]


def get_many(kind: str, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    """The undamaged values that the cache holds for any of `keys`."""
    query = "select cast(value as blob), checksum from entries where kind = ? and key = ?"
    names = list(keys)

    def read(database: sqlite3.Connection) -> dict[bytes, bytes]:
        return {
            name: value
            for name in names
            for value, checksum in database.execute(query, (kind, name))
            if value is not None and checksum == _checksum(name, value)
        }

    return _transact(read) or {}


def put_many(kind: str, values: Mapping[bytes, bytes]) -> None:
    """Store `values`, and past the cap drop the oldest of the entries that are cheapest to make."""
    now = time.time()
    rows = [(kind, name, value, now, _checksum(name, value)) for name, value in values.items()]

    def write(database: sqlite3.Connection) -> None:
        database.executemany("replace into entries values (?, ?, ?, ?, ?)", rows)
        while _bytes_used(database) > cap():
            if not database.execute(_EVICT).rowcount:
                break

    _transact(write)


def contents() -> list[tuple[str, int, int]]:
    """Each kind of entry with its count and its bytes."""
    query = "select kind, count(*), sum(length(value)) from entries group by 1"
    return _transact(lambda database: database.execute(query).fetchall()) or []


def clear() -> None:
    """Delete the cache's own files, and nothing else in its folder."""
    for path in folder().glob(f"{_FILE}*"):
        path.unlink(missing_ok=True)
    shutil.rmtree(folder() / _LIBRARIES, ignore_errors=True)


def keep_library_files() -> None:
    """Have the libraries that this process and its workers load keep their files in the cache."""
    libraries = {"MPLCONFIGDIR": "matplotlib", "KERAS_HOME": "keras"}
    libraries["TORCHINDUCTOR_CACHE_DIR"] = "torch"
    # numba keeps compiled code beside the source, where it can, and that outlasts `cache clear`.
    if not os.access(misinfo_cli.__path__[0], os.W_OK):
        libraries["NUMBA_CACHE_DIR"] = "numba"
    with suppress(OSError):  # then they use their usual places
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder(), os.W_OK):
            for variable, name in libraries.items():
                os.environ.setdefault(variable, str(folder().absolute() / _LIBRARIES / name))


def _checksum(name: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(name))


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"pragma {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _transact[R](work: Callable[[sqlite3.Connection], R]) -> R | None:
    """One transaction, or None if it fails. A cache that fails costs time, never the result."""
    path = folder() / _FILE

    def attempt() -> R:
        with closing(_open(path)) as database, database:
            return work(database)

    try:
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                raise
        _rebuild(path)
        return attempt()
    except (OSError, sqlite3.Error) as error:
        _warn_once(path, str(error))
        return None


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        path.touch(mode=0o600)
    database = sqlite3.connect(path, timeout=60)
    try:
        database.executescript(_SCHEMA)
        if "checksum" not in [row[1] for row in database.execute("pragma table_info(entries)")]:
            database.create_function("checksum", 2, _checksum)
            database.executescript(_ADD_CHECKSUMS)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _rebuild(path: Path) -> None:
    """Put a new file in the place of a damaged one, with the entries that can still be read."""
    damaged = path.replace(path.with_name(f"{_FILE}.{os.getpid()}"))
    with closing(sqlite3.connect(damaged)) as old, closing(_open(path)) as new, new:
        new.executemany("insert or ignore into entries values (?, ?, ?, ?, ?)", _readable(old))
    damaged.unlink()
    log.info(f"The cache at {path} was damaged, and has been rebuilt.")


def _readable(database: sqlite3.Connection) -> Iterator[tuple[object, ...]]:
    """A damaged page ends a scan, so the rows are listed by the table and by its index."""
    numbers: set[int] = set()
    for route in ("not indexed", "indexed by by_worth"):
        with suppress(sqlite3.Error):
            numbers.update(row[0] for row in database.execute(f"select rowid from entries {route}"))
    query = "select kind, key, value, stored, checksum from entries where rowid = ?"
    for number in sorted(numbers):
        with suppress(sqlite3.Error):
            yield from database.execute(query, (number,)).fetchall()


@cache
def _warn_once(path: Path, cause: str) -> None:
    log.warning("Working without the cache at %s (%s). Try `misinfo cache clear`.", path, cause)
