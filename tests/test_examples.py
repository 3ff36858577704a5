"""The scripts in examples/, on synthetic data in the forms that they are meant for."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from misinfo_cli.demo import write_collection
from misinfo_cli.hatecrime.synthetic import PLANTED_LAG, PLANTED_TERM, synthetic_study
from misinfo_cli.studies import synthetic

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return lambda script, *given: subprocess.check_output([EXAMPLES / script, *given], text=True)


def write_twarc(posts, path):
    users = {name: str(number) for number, name in enumerate(posts["user"].unique(), 10**9)}
    tweets = [
        {
            "id": str(10**18 + number),
            "text": post.text,
            "lang": "en",
            "author_id": users[post.user],
            "author": {"id": users[post.user], "username": post.user},
            "created_at": "2020-01-01T10:00:00.000Z",
        }
        for number, post in enumerate(posts.itertuples())
    ]
    Path(path).write_text("\n".join(map(json.dumps, tweets)))


def write_pan(posts, path, truth):
    with zipfile.ZipFile(path, "w") as archive:
        for (lang, user), feed in posts.groupby(["lang", "user"]):
            documents = "".join(f"<document><![CDATA[{text}]]></document>" for text in feed["text"])
            archive.writestr(
                f"{lang}/{user}.xml",
                f'<author lang="{lang}"><documents>{documents}</documents></author>',
            )
        for lang, authors in posts.drop_duplicates("user").groupby("lang") if truth else ():
            archive.writestr(
                f"{lang}/truth.txt", "\n".join(authors["user"] + ":::" + authors["label"])
            )


def test_rank_accounts(run):
    posts = synthetic.conspiracy_posts(authors=50)
    write_twarc(posts, "tweets.jsonl")
    labels = posts.drop_duplicates("user").assign(
        Handle=lambda table: "@" + table["user"].str.upper()
    )
    labels[["Handle", "label"]][:40].to_excel("labels.xlsx", index=False)
    run("rank-accounts.sh", "tweets.jsonl", "labels.xlsx")
    ranked = pd.read_csv("ranked.csv")
    assert ranked["probability"].is_monotonic_decreasing
    new = ranked[ranked["label"].isna()].merge(labels, left_on="handle", right_on="user")
    assert new["label_y"][:3].tolist() == ["conspiracy"] * 3
    assert pd.read_excel("reasons.xlsx", engine="openpyxl")["id"].nunique() == 50


def test_pan_submission(run):
    write_pan(synthetic.spreader_posts(authors=20), "training.zip", truth=True)
    write_pan(new := synthetic.spreader_posts(seed=1, authors=6), "test.zip", truth=False)
    run("pan-submission.sh", "training.zip", "test.zip")
    authors = new.drop_duplicates("user").itertuples()
    right = [
        f'type="{a.label}"' in Path(f"submission/{a.lang}/{a.user}.xml").read_text()
        for a in authors
    ]
    assert sum(right) >= 10


def test_takedown_classifier_then_filter_predict_score(run):
    posts = synthetic.event_posts(authors=80)
    takedown = posts[posts["label"] == "fake"].set_axis(
        ["tweetid", "userid", "tweet_language", "tweet_text", "_"], axis=1
    )
    takedown.drop(columns="_").to_csv(
        "takedown.zip", index=False, compression={"method": "zip", "archive_name": "t.csv"}
    )
    write_twarc(posts[posts["label"] == "real"], "timelines.jsonl")
    Path("seeds.txt").write_text(synthetic.SEED_TAG)
    run("takedown-classifier.sh", "takedown.zip", "timelines.jsonl", "seeds.txt")
    assert "was right for" in Path("evaluation.html").read_text()
    assert (
        not pd.read_parquet("labelled.parquet")["text"].str.contains(synthetic.UNRELATED_TAG).any()
    )

    synthetic.event_posts(seed=1, authors=40).to_csv("new.csv", index=False)
    Path("score.csv").write_text(
        run("filter-predict-score.sh", "event.model", "new.csv", "seeds.txt")
    )
    assert pd.read_csv("score.csv")["accuracy"][0] > 0.75


def test_hatecrime_finding(run):
    incidents, searches = synthetic_study()
    incidents.assign(STATE_ABBR="MI").to_csv(
        "crimes.zip", index=False, compression={"method": "zip", "archive_name": "c.csv"}
    )
    download = searches.iloc[:, :3].set_index("week").add_suffix(": (Michigan)").rename_axis("Week")
    Path("multiTimeline.csv").write_text("Category: All categories\n\n" + download.to_csv())
    run("hatecrime-finding.sh", "crimes.zip", "MI", "multiTimeline.csv")
    assert set(pd.read_csv("finding.csv").query("significant")["term"]) == {PLANTED_TERM}
    assert len(pd.read_csv("forecast.csv")) == 4


def test_posts_to_finding(run, tmp_path):
    write_collection(tmp_path)
    pd.read_csv("answers.csv").sample(300, random_state=0).to_csv("sheet.csv", index=False)
    run("posts-to-finding.sh", "collection.csv", "incidents.csv", "sheet.csv")
    assert pd.read_csv("finding.csv").query("significant")["lag"].tolist() == [PLANTED_LAG]
