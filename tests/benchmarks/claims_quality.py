"""How well `posts match` ranks and decides, on tweets that it was not fitted on and on other data.

python -m tests.benchmarks.claims_quality
"""

import numpy as np
import pandas as pd

from examples.claims.fit import EVERYDAY, SIGNATURE
from misinfo_cli.explore.claims import match
from misinfo_cli.networks.encoders import hub
from tests.benchmarks.timing import DATA, ROOT, row

THEORIES = ROOT / "examples" / "claims" / "theories.csv"
EVENTS = {
    "ebola-essien": "The footballer Michael Essien has contracted Ebola.",
    "ferguson": "A police officer in Ferguson shot the unarmed teenager Michael Brown.",
    "germanwings-crash": "The co-pilot deliberately crashed a Germanwings plane in the French Alps.",  # noqa: E501
    "gurlitt": "A Swiss museum will accept the Gurlitt collection of Nazi-looted art.",
    "ottawashooting": "A gunman shot a soldier at the war memorial in Ottawa and stormed Parliament.",  # noqa: E501
    "prince-toronto": "Prince will play a secret show in Toronto.",
    "putinmissing": "Vladimir Putin has disappeared and is ill or has been ousted.",
    "sydneysiege": "A gunman with an Islamic flag holds hostages in a Sydney cafe.",
}


def read(name):
    return pd.read_csv(DATA / f"{name}.csv.gz", dtype=str, keep_default_na=False)


def ranked(texts, gold, claims, **options):
    """Each post's five best claims, with `right`, and `rank` from 1."""
    posts = pd.DataFrame({"id": range(len(texts)), "text": list(texts), "gold": list(gold)})
    rows = match(posts, claims, top=5, keep=["gold"], **options)
    pairs = zip(rows["claim_id"], rows["gold"].str.split(), strict=True)
    return rows.assign(right=[a in b for a, b in pairs], rank=rows.groupby("id").cumcount() + 1)


def report(name, rows, everyday=None):
    first, hits = rows[rows["rank"] == 1], rows[rows["right"]]
    precisions = (hits.groupby("id").cumcount() + 1) / hits["rank"]
    average = (precisions / hits["gold"].str.split().str.len()).sum() / len(first)
    shares = [(first["matched"] & (first["right"] == right)).mean() for right in (True, False)]
    false = "" if everyday is None else f"{everyday:.2%}"
    row(name, len(first), f"{average:.3f}", *(f"{share:.1%}" for share in shares), false)


def checkthat(everyday):
    claims, dev = read("checkthat/claims"), read("checkthat/dev")
    for name in ("train", "dev"):
        tweets = read(f"checkthat/{name}")
        report(name, ranked(tweets["text"], tweets["claim_ids"], claims))
    bare = dev["text"].str.replace(SIGNATURE, "", regex=True)
    report("dev, no signatures", ranked(bare, dev["claim_ids"], claims))
    shuffled = claims.sample(frac=1, random_state=0)
    report("dev, claims shuffled", ranked(dev["text"], dev["claim_ids"], shuffled))
    rows = ranked(dev["text"], dev["claim_ids"], claims, encoder=hub.MULTILINGUAL_MODEL)
    report("dev, multilingual encoder", rows)
    row("everyday", len(everyday), "", "", "", f"{match(everyday, claims)['matched'].mean():.2%}")

    for size in (5, 50, 500):
        parts, absent, false = [], [], []
        tweets = dev.sample(frac=1, random_state=0)
        for start in range(0, len(tweets), min(size, 50)):
            own = tweets[start : start + min(size, 50)]
            wanted = claims["id"].isin(own["claim_ids"].str.split().explode())
            others = claims[~wanted].sample(max(0, size - wanted.sum()), random_state=start)
            listed = pd.concat([claims[wanted], others]).sort_index()
            rows = ranked(dev["text"], dev["claim_ids"], listed)
            is_listed = rows["gold"].str.split().str[0].isin(listed["id"])
            parts.append(rows[rows["id"].astype(int).isin(own.index)])
            absent.append(rows["matched"][~is_listed & (rows["rank"] == 1)])
            false.append(match(everyday.sample(1000, random_state=start), listed)["matched"])
        report(f"dev, lists of {size}", pd.concat(parts), pd.concat(false).mean())
        print(f"  matched though their claim is not listed: {pd.concat(absent).mean():.1%}")


def unlike(everyday):
    tweets = read("pheme/eight_events").sample(1500, random_state=0)
    claims = pd.DataFrame(EVENTS.items(), columns=["id", "claim"])
    rows = ranked(tweets["text"], tweets["event"], claims)
    report("PHEME", rows, match(everyday, claims)["matched"].mean())

    news = read("fakedes/train").drop_duplicates("headline")
    claims, news = news[["id", "headline"]], news[:300]
    pairs = zip(news["text"], news["headline"], strict=True)
    leads = [" ".join(text.split()[len(headline.split()) :][:45]) for text, headline in pairs]
    spanish = read("pan21/es_train")[["text"]].sample(1000, random_state=0)
    report("Spanish", ranked(leads, news["id"], claims), match(spanish, claims)["matched"].mean())

    posts = read("weibo_ced/posts")["text"].str.extract(
        "^【(?P<claim>[^】]{10,})】(?P<text>.{40,})"
    )
    posts = posts.dropna().drop_duplicates("claim")[:200].assign(id=np.arange(200))
    report("Chinese", ranked(posts["text"], posts["id"], posts[["id", "claim"]]))

    print(f"theories, everyday: {match(everyday, THEORIES)['matched'].mean():.2%}")
    for name in ("pan24/en_train", "pan24/es_train", "psycomark/train", "youtube/videos"):
        rows = match(read(name).sample(600, random_state=0), THEORIES, keep=["label"])
        print(f"theories, {name}:", rows.groupby("label")["matched"].mean().round(3).to_dict())


if __name__ == "__main__":
    pool = read("pool/tweeteval")[["text"]]
    unseen = pool.drop(pool.sample(EVERYDAY, random_state=1).index).sample(10_000, random_state=2)
    row("data", "posts", "MAP@5", "matched, right", "matched, wrong", "everyday matched")
    checkthat(unseen)
    unlike(unseen)
