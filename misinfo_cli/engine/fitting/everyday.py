"""How much everyday text a model would flag if it judged whatever it was given."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.data.units import PostFilter, Units, gather
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.members.table import ADDED
from misinfo_cli.engine.study import Study
from misinfo_cli.text.everyday import everyday_posts

_FEEDS, _POSTS_A_FEED = 20, 15


def everyday_units(study: Study, data: TrainingSet, features: Mapping[str, str]) -> Units | None:
    """Synthetic small talk, as units of the training set's kind. None if it can't be judged."""
    if len(data.classes) > 2 or ADDED in features.values():
        return None
    lang = data.units.table["lang"].mode()[0]
    texts = np.array(everyday_posts(lang))
    users = np.arange(len(texts))
    if data.units.kind == "author":
        random = np.random.default_rng(0)
        texts = np.concatenate([random.choice(texts, _POSTS_A_FEED, False) for _ in range(_FEEDS)])
        users = np.repeat(np.arange(_FEEDS), _POSTS_A_FEED)
    posts = pd.DataFrame({"id": np.arange(len(texts)), "user": users, "text": texts}).astype("str")
    posts = posts.assign(time=pd.NaT, lang=lang, english=True, is_repost=False, label="")
    return gather(posts, data.units.kind, PostFilter(), study.clean, Counter())


def flagged_share(ensemble: Ensemble, units: Units | None) -> float:
    """The share of `everyday_units` that the ensemble puts in the positive class."""
    return float(ensemble.log_odds(units).argmax(axis=1).mean()) if units else np.nan


def describe_flagged(share: float, data: TrainingSet) -> str:
    what = "feeds" if data.units.kind == "author" else "posts"
    return (
        f"Without the check for text unlike its training data, it would flag {share:.0%} of "
        f"synthetic everyday {what} as {data.classes[1]!r}."
    )
