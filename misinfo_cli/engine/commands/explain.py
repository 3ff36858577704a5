"""Explain what drives a model, and what lies behind each of its verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Inputs
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.fitting.contributions import WHOLE_GROUP, contributions
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.summary import Summary
from misinfo_cli.engine.model.verdicts import predict_units, read_chunks
from misinfo_cli.features.wording import describe_value
from misinfo_cli.io.posts.reading import Reading
from misinfo_cli.io.posts.stream import PostStream
from misinfo_cli.learn.calibration import scored_classes
from misinfo_cli.text import highlights, ngrams
from misinfo_cli.text.entities import strip_entities
from misinfo_cli.text.words import HASHTAGS, LINKS, MENTIONS, PUNCTUATION

_NEAREST = 2
_UNITS_AT_ONCE = 200

REMAINDER, EXAMPLE = "remainder", "example"

_SHOWN = ["feature", "group", "contribution", "reason", "value", "post_id", "text", "highlighted"]
_CHARACTERS_AT_ONCE = 300_000
_KINDS = {LINKS, MENTIONS, HASHTAGS, PUNCTUATION}


def without_labels(reading: Reading | None) -> Reading:
    """Drop the options about labels, which are meant for the examples and not for the posts."""
    return replace(
        reading or Reading(), labels=None, label_column=None, label_map=None, disagreements=None
    )


class LabelledExamples:
    """Nearness is the cosine of TF-IDF on words and word pairs."""

    def __init__(self, inputs: Inputs, reading: Reading | None = None) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        parts = (
            b.loc[b["label"] != "", ["id", "label", "text"]] for b in PostStream(inputs, reading)
        )
        self.posts = pd.concat(parts, ignore_index=True)
        if self.posts.empty:
            raise InputError("`examples=` holds no labelled posts.")
        self.vectorizer = TfidfVectorizer(
            preprocessor=strip_entities,
            tokenizer=ngrams.tokens,
            token_pattern=None,
            ngram_range=(1, 2),
            sublinear_tf=True,
        )
        self.vectors = self.vectorizer.fit_transform(self.posts["text"]).T.tocsr()

    def nearest(self, units: Units) -> pd.DataFrame:
        """`unit`, then the `id`, `label`, `text` and `similarity` of its nearest examples."""
        texts = units.posts["text"].groupby(units.owners).agg("\n".join)
        tables = []
        for start in range(0, len(texts), _UNITS_AT_ONCE):
            vectors = self.vectorizer.transform(texts[start : start + _UNITS_AT_ONCE])
            for unit, row in enumerate(vectors @ self.vectors, start):
                best = np.argsort(-row.data, kind="stable")[:_NEAREST]
                tables += [(unit, row.indices[at], row.data[at]) for at in best]
        found = pd.DataFrame(tables, columns=["unit", "example", "similarity"])
        return found.astype({"unit": int, "example": int}).join(self.posts, on="example")


def importance_table(model: Model, *, by_group: bool = False, top: int = 20) -> pd.DataFrame:
    """Each member's `top` features (0 is all), or the groups, by mean absolute log-odds."""
    table = pd.DataFrame(dict(model.importances))
    whole = table["feature"] == WHOLE_GROUP
    if by_group:
        return table.loc[whole, ["group", "importance", "lang"]].reset_index(drop=True)
    listed = table[~whole].groupby(["lang", "member"]).head(top or len(table))
    return listed[["feature", "group", "importance", "points_to", "lang"]].reset_index(drop=True)


def reason_batches(
    loader: Loader,
    summary: Summary,
    *,
    by_group: bool = False,
    top: int = 5,
    examples: LabelledExamples | None = None,
) -> Iterator[pd.DataFrame]:
    """Each verdict with each member's `top` reasons, and a remainder.

    They add up to the log-odds of the positive class or, with more classes, of the predicted one.
    """
    model, decision = summary.model, summary.decision
    for chunk in read_chunks(model, loader, decision):
        for units in chunk.parts(_CHARACTERS_AT_ONCE):
            verdicts = summary.add(predict_units(model, decision, units))
            table = _contributions(summary, units, verdicts)
            if by_group:
                table = table.groupby(["unit", "group"], as_index=False)["contribution"].sum()
            table = table.sort_values("contribution", key=abs, ascending=False, kind="stable")
            if not by_group:
                table = table[table["contribution"] != 0]
                table = _in_words(table.groupby(["unit", "member"]).head(top or len(table)), units)
            judged = verdicts[verdicts["prediction"] != ""]
            tables = [table, _remainders(table, judged)]
            if examples and not by_group and units.has_text and len(judged):
                tables.append(_examples(examples, units, judged.index.to_numpy()))
            first = verdicts[["id", "prediction", "probability", "note"]].reset_index(names="unit")
            table = first.merge(pd.concat(tables), on="unit", how="left")
            shown = ["group", "contribution"] if by_group else _SHOWN
            texts = dict.fromkeys(set(shown) - {"contribution", "value"}, "")
            table = table.astype(dict.fromkeys(texts, "str"))  # without a verdict, all are NaN
            yield table[["id", "prediction", "probability", *shown, "note"]].fillna(texts)
    summary.log()


def _contributions(summary: Summary, units: Units, verdicts: pd.DataFrame) -> pd.DataFrame:
    model, tables = summary.model, []
    predicted = pd.Index(model.labels).get_indexer(verdicts["prediction"])
    targets = predicted.clip(scored_classes(len(model.labels)).start)
    for lang, submodel in model.submodels.items():
        ensemble = summary.decision.ensemble(submodel)
        weights = np.zeros((len(units), len(ensemble.members)))
        if (rows := (verdicts["submodel"] == lang) & (verdicts["prediction"] != "")).any():
            weights[rows] = ensemble.weigh(units.take(rows))[0]
        tables.append(contributions(ensemble, units, weights, targets))
    return pd.concat(tables, ignore_index=True)


def _in_words(table: pd.DataFrame, units: Units) -> pd.DataFrame:
    """Add each reason in plain words, and its post with the unit's listed words in `**`."""
    ids, texts = (np.append(units.posts[name].to_numpy(object), "") for name in ("id", "text"))
    words = table[table["member"] == "words"].groupby("unit")["feature"].agg(set)
    marked = {
        post: "".join(
            f"**{piece}**" if word else piece
            for piece, word in highlights.split_marked(texts[post], words.get(unit, ()))
        )
        for post, unit in zip(table["post"], table["unit"], strict=True)
    }
    return table.assign(
        reason=list(map(_reason, table.itertuples())),
        post_id=ids[table["post"]],
        text=texts[table["post"]],
        highlighted=table["post"].map(marked),
    )


def _reason(row: Any) -> str:
    if row.member == "words":
        return f"its {row.feature[1:-1]}" if row.feature in _KINDS else f"the word “{row.feature}”"
    if row.feature == row.member:
        return "what the text as a whole means to the network"
    return describe_value(row.feature, row.value, row.usual)


def _remainders(table: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    listed = table.groupby("unit")["contribution"].sum().reindex(judged.index, fill_value=0)
    rest = logit(judged["probability"].clip(1e-300, 1 - 1e-16)) - listed
    return pd.DataFrame({"unit": judged.index, "contribution": rest.to_numpy()}).assign(
        feature=REMAINDER, group=REMAINDER, reason="everything else, and the model's starting point"
    )


def _examples(examples: LabelledExamples, units: Units, rows: np.ndarray) -> pd.DataFrame:
    found = examples.nearest(units.take(rows))
    return pd.DataFrame(
        {
            "unit": rows[found["unit"]],
            "feature": found["label"],
            "group": EXAMPLE,
            "reason": "a similar post labelled “" + found["label"] + "”",
            "value": found["similarity"],
            "post_id": found["id"],
            "text": found["text"],
        }
    )
