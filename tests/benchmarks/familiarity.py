"""Train on each corpus, and predict its own held-out units, everyday text and the other corpora.

python -m tests.benchmarks.familiarity

The everyday tweets are the fifth that the bundled frequencies leave out. The check is the same for
every method, so the models are the quick `ngrams`.
"""

import logging

import pandas as pd

from misinfo_cli import api
from tests.benchmarks.corpora import CORPORA, trained
from tests.benchmarks.timing import DATA, row

POSTS = ["constraint", "pheme", "pan24-en", "psycomark", "youtube", "troll-posts"]
POSTS += ["pan24-es", "fakedes", "acti", "weibo21"]
AUTHORS = ["troll-feeds", "pan20-en", "pan21-en"]
SAMPLE = 600


def everyday(*tasks):
    tweets = pd.read_csv(DATA / "pool" / "tweeteval.csv.gz", keep_default_na=False)
    tweets = tweets[(tweets.index % 5 == 0) & tweets["task"].isin(tasks)]
    return tweets.sample(frac=1, random_state=0).groupby("task").head(SAMPLE).assign(lang="en")


def feeds(posts, size):
    return posts.assign(user=posts["task"] + (posts.groupby("task").cumcount() // size).astype(str))


def sample(name):
    return CORPORA[name].posts().sample(SAMPLE, random_state=0)


def table(names, others):
    row("trained on", "own kind judged", *others, "casual, without the check")
    row(*["---"] * (len(others) + 3))
    for name in names:
        model, held = trained(name)

        def flagged(posts, model=model, **options):
            verdicts = api.predict(model.study, model, posts, jobs=1, **options)
            return f"{(verdicts['prediction'] == model.labels[1]).mean():.1%}"

        own = api.predict(model.study, model, held, jobs=1)
        own = own[(own["prediction"] != "") | (own["note"] == "unlike the training data")]
        cells = ["–" if key == name else flagged(posts) for key, posts in others.items()]
        kept = f"{(own['prediction'] != '').mean():.1%} of {len(own):,}"
        row(name, kept, *cells, flagged(next(iter(others.values())), judge_all=True))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    casual = everyday("emoji", "irony", "emotion")
    protests = pd.read_csv(DATA / "hongkong" / "public_2019.csv.gz").sample(SAMPLE, random_state=0)
    spanish = sample("pan21-es").assign(id=range(SAMPLE))
    others = {"casual": casual, "hongkong": protests, "pheme": sample("pheme")}
    others |= {"constraint": sample("constraint"), "Spanish tweets": spanish}
    table(POSTS, others)
    print()
    real = CORPORA["pan22"].posts().query("label == '0'").groupby("user").head(30)[:3000]
    others = {"casual, 12 posts": feeds(casual, 12), "casual, 50 posts": feeds(casual, 50)}
    table(AUTHORS, others | {"pan22's plain authors": real})
