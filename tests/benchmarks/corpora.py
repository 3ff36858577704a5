"""The labelled corpora of ../shared, each with the study that suits it."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from misinfo_cli import api
from tests.benchmarks.timing import DATA, RESULTS


@dataclass(frozen=True)
class Corpus:
    study: str
    files: tuple[str, ...]
    lang: str = "en"

    @cache  # noqa: B019 (the corpora last as long as the process)
    def posts(self):
        posts = pd.concat(api.read_posts([DATA / name for name in self.files]), ignore_index=True)
        return posts[posts["lang"] == self.lang] if self.files[0].endswith(".zip") else posts


CORPORA = {
    "pan20-en": Corpus("pan-profile", ("pan20/training.zip",)),
    "pan20-es": Corpus("pan-profile", ("pan20/training.zip",), "es"),
    "pan21-en": Corpus("pan-profile", ("pan21/en_train.csv.gz",)),
    "pan21-es": Corpus("pan-profile", ("pan21/es_train.csv.gz",), "es"),
    "pan22": Corpus("pan-profile", ("pan22/en_train.csv.gz",)),
    "troll-feeds": Corpus("conspiracy", ("trolls/accounts.csv.gz",)),
    "twitter15": Corpus("hkfake", ("twitter15/train.csv.gz", "twitter15/dev.csv.gz")),
    "youtube": Corpus("conspiracy", ("youtube/videos.csv.gz",)),
    "acti": Corpus("conspiracy", ("acti/train.csv.gz",), "it"),
    "fakedes": Corpus("hkfake", ("fakedes/train.csv.gz", "fakedes/dev.csv.gz"), "es"),
    "weibo21": Corpus("hkfake", ("weibo21/train.csv.gz", "weibo21/val.csv.gz"), "zh"),
    "weibo-ced": Corpus("hkfake", ("weibo_ced/posts.csv.gz",), "zh"),
    "pan24-es": Corpus("conspiracy", ("pan24/es_train.csv.gz",), "es"),
    "pan24-en": Corpus("conspiracy", ("pan24/en_train.csv.gz",)),
    "constraint": Corpus("hkfake", ("constraint/train.csv", "constraint/validation.csv")),
    "psycomark": Corpus("conspiracy", ("psycomark/train.csv.gz",)),
    "pheme": Corpus("hkfake", ("pheme/eight_events.csv.gz",)),
    "troll-posts": Corpus("hkfake", ("trolls/accounts.csv.gz",)),
}


def split(posts, share=0.25, seed=0):
    """The rest, and a held-out share of the accounts, or of the posts where there are none."""
    owners = posts["user"].mask(posts["user"] == "", posts.index.astype(str))
    held = owners.isin(owners.drop_duplicates().sample(frac=share, random_state=seed))
    return posts[~held], posts[held]


def trained(name, seed=0):
    """An `ngrams` model of three quarters of a corpus, kept between runs, and the other quarter."""
    corpus, path = CORPORA[name], RESULTS / "models" / f"{name}.{seed}.model"
    known, held = split(corpus.posts(), seed=seed)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        api.train(corpus.study, known, method="ngrams", jobs=1).save(path)
    return api.load_model(path), held
