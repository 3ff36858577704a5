"""The posts by hash, and the teacher's scores for them. No label of any data set is read."""

import hashlib
import html
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from defusedxml.ElementTree import fromstring

from misinfo_cli.text.entities import strip_entities

SCORES = Path(__file__).parent / "scores"
TABLES = {
    "pool/tweeteval.csv.gz": "text",
    "constraint/train.csv": "tweet",
    "constraint/validation.csv": "tweet",
    "trolls/accounts.csv.gz": "text",
    "hongkong/public_2019.csv.gz": "text",
}
FEEDS = ("pan20/training.zip", "pan15/training.zip")


def post_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _rows(data: Path) -> Iterator[tuple[str, str, str]]:
    for source in FEEDS:
        with zipfile.ZipFile(data / source) as archive:
            for path in map(Path, sorted(archive.namelist())):
                if path.suffix == ".xml" and path.parent.name == "en" and path.name[0] != ".":
                    for document in fromstring(archive.read(path.as_posix())).iter("document"):
                        yield source, path.stem, document.text or ""
    for source, column in TABLES.items():
        for text in pd.read_csv(data / source, usecols=[column])[column].dropna():
            yield source, "", text


def read_corpus(data: Path) -> pd.DataFrame:
    """Distinct texts by hash. `held_out` marks the test posts and all else by their authors."""
    posts = pd.DataFrame(_rows(data), columns=["source", "author", "text"])
    posts["text"] = posts["text"].map(html.unescape).map(strip_entities)
    posts["post"] = posts["text"].map(post_hash)
    tested = posts["post"].isin(read_scores("test")["post"])
    by_tested_author = posts["author"].isin(set(posts["author"][tested]) - {""})
    posts["held_out"] = posts["post"].isin(posts["post"][tested | by_tested_author])
    return posts[posts["text"] != ""].drop_duplicates("post").set_index("post")


def read_scores(part: str) -> pd.DataFrame:
    """`post, phrase, logit`. The logit is empty where the teacher only read the post."""
    shards = sorted(SCORES.glob(f"{part}-*.csv.gz"))
    return pd.concat([pd.read_csv(path, dtype={"post": str}) for path in shards], ignore_index=True)


def add_shard(part: str, scores: pd.DataFrame) -> Path:
    """Shards are only ever added, so that version control stores each score once."""
    path = SCORES / f"{part}-{len(list(SCORES.glob(f'{part}-*'))):03}.csv.gz"
    scores[["post", "phrase", "logit"]].to_csv(
        path, index=False, float_format="%.2f", compression={"method": "gzip", "mtime": 0}
    )
    return path
