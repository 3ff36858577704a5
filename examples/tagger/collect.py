"""Gather the posts for the teacher to label: shuffled, in Latin script, without near-copies.

    python collect.py DATA posts.jsonl

README.md lists the files that the folder DATA holds. Their labels are not read.
"""

import argparse
import re
import zipfile
from pathlib import Path

import pandas as pd
import regex

from misinfo_cli.text.canonical import MASK, canonical_text

SEED = 0
OTHER_SCRIPT = regex.compile(r"\p{Han}|\p{Cyrillic}|\p{Arabic}")


def pan_posts(path: Path) -> pd.Series:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if re.fullmatch(r"en/.*\.xml", name)]
        xml = "".join(archive.read(name).decode() for name in names)
    return pd.Series(re.findall(r"<!\[CDATA\[(.*?)\]\]>", xml, re.DOTALL))


def sources(data: Path) -> dict[str, pd.Series]:
    """The larger and more uniform sets are sampled, so that none dominates."""
    tweeteval = pd.read_csv(data / "pool/tweeteval.csv.gz").dropna()
    is_emoji = tweeteval["task"] == "emoji"
    sampled = {
        "tweeteval, emoji task": (tweeteval["text"][is_emoji], 22_000),
        "pan20": (pan_posts(data / "pan20/training.zip"), 22_000),
        "constraint": (pd.read_csv(data / "constraint/train.csv")["tweet"], 4_000),
        "hongkong": (pd.read_csv(data / "hongkong/public_2019.csv.gz")["text"], 2_500),
    }
    return {
        "tweeteval": tweeteval["text"][~is_emoji].str.replace("\\n", " "),
        "trolls": pd.read_csv(data / "trolls/accounts.csv.gz")["text"],
        **{name: texts.sample(size, random_state=SEED) for name, (texts, size) in sampled.items()},
    }


def opening(text: str) -> str:
    return re.sub(r"\W", "", MASK.sub("", canonical_text(text))).lower()[:50]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    texts = pd.concat(sources(args.data), names=["source", "row"]).dropna()
    texts = texts[texts.map(OTHER_SCRIPT.search).isna()]
    posts = texts[~texts.map(opening).duplicated()].rename("text").reset_index("source")
    posts.sample(frac=1, random_state=SEED).to_json(args.output, orient="records", lines=True)
    print(posts["source"].value_counts().to_string())


if __name__ == "__main__":
    main()
