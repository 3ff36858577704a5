"""Match batches of posts against one list of claims, each post with the encoder that suits it."""

import logging
from collections import Counter

import numpy as np
import pandas as pd

from misinfo_cli.core.errors import InputError
from misinfo_cli.explore.claims.index import index_claims
from misinfo_cli.explore.claims.language import confirmed
from misinfo_cli.explore.claims.names import find_names
from misinfo_cli.explore.claims.prose import prose, without_mentions
from misinfo_cli.explore.claims.reading import Claims
from misinfo_cli.explore.claims.search import CALIBRATED, Searcher, best_by_pair
from misinfo_cli.explore.options import MATCH_THRESHOLD, TOP
from misinfo_cli.networks.encoders import hub

log = logging.getLogger(__name__)

#: A list is English if this share of its claims is. In a long one, a few are always misnamed.
_ENGLISH_SHARE = 0.99
#: Posts are searched this many characters at a time, so that memory is flat however long they are.
_CHARACTERS_A_ROUND = 3_000_000


class Matcher:
    """`top` is the number of claims to give for a post, and `threshold` the score that matches."""

    def __init__(
        self,
        claims: Claims,
        top: int = TOP,
        threshold: float = MATCH_THRESHOLD,
        encoder: str | None = None,
        jobs: int = 1,
    ) -> None:
        if top < 1:
            raise InputError(f"`top=` is {top}; give 1 or more.")
        if not 0 < threshold <= 1:
            raise InputError(f"`threshold=` is {threshold}; give a probability above 0, up to 1.")
        self.claims, self.top, self.threshold = claims, top, threshold
        self.encoder, self.jobs = encoder, jobs
        self._texts, self._index = index_claims(claims)
        english = self._index.languages[: self._index.size] == "en"
        self._is_english = english.mean() >= _ENGLISH_SHARE
        self._searchers: dict[str, Searcher] = {}
        #: How many posts each encoder has read.
        self.posts_by_encoder: Counter[str] = Counter()

    def best_claims(self, posts: pd.DataFrame) -> pd.DataFrame:
        """`post` and `claim` as row numbers, `score` and `matched`: `top` rows a post, best first.

        A post without words has one row, with the claim -1 and no score.
        """
        table = pd.DataFrame(
            map(self._read, posts["text"].tolist(), posts["lang"].tolist(), strict=True),
            columns=["text", "unaddressed", "lang", "encoder"],
        )
        table = table[table["encoder"] != ""]
        self.posts_by_encoder.update(table["encoder"].tolist())
        # Reposts and copies are searched once.
        table["copy"] = table.groupby(["text", "unaddressed", "lang"], sort=False).ngroup()
        distinct = table.drop_duplicates("copy")
        rounds = np.cumsum([len(text) for text in distinct["text"].tolist()]) // _CHARACTERS_A_ROUND
        found = [pd.DataFrame({"copy": [-1], "claim": [-1], "score": [np.nan]})]
        for (encoder, _), part in distinct.assign(round=rounds).groupby(["encoder", "round"]):
            ranked = self._ranked(part, str(encoder))
            found.append(ranked.assign(copy=part["copy"].to_numpy()[ranked["post"]]))

        copies = table["copy"].reindex(range(len(posts)), fill_value=-1).rename_axis("post")
        rows = copies.reset_index().merge(pd.concat(found)[["copy", "claim", "score"]], how="left")
        rows["score"] = rows["score"].round(4)
        return rows.drop(columns="copy").assign(matched=rows["score"] >= self.threshold)

    def _read(self, raw: str, stated: str) -> tuple[str, str, str, str]:
        """A post's prose, that without its mentions, its language, and its encoder, if any."""
        text = prose(raw)
        if not any(map(str.isalnum, text)):
            return "", "", "", ""
        language = confirmed(text, stated, self._index.main_language)
        unaddressed = prose(without_mentions(raw)) if "@" in raw and self._index.names else text
        return text, unaddressed, language, self._encoder_for(language)

    def _ranked(self, posts: pd.DataFrame, encoder: str) -> pd.DataFrame:
        texts, languages = posts["text"].tolist(), posts["lang"].tolist()
        scores = self._searcher(encoder).search(texts, languages, self.top, self.jobs)
        named = best_by_pair(find_names(posts["unaddressed"].tolist(), self._index.names))
        if len(named):
            # Either is reason enough.
            scores, named = scores.align(named, fill_value=0)
            scores += (1 - scores) * named
        ranked = scores.rename("score").reset_index()
        ranked = ranked.sort_values(["post", "score", "claim"], ascending=[True, False, True])
        return ranked.groupby("post").head(self.top)

    def _encoder_for(self, language: str) -> str:
        if self.encoder:
            return self.encoder
        both_english = self._is_english and language == "en"
        return hub.ENCODER_MODEL if both_english else hub.MULTILINGUAL_MODEL

    def _searcher(self, encoder: str) -> Searcher:
        if encoder not in self._searchers:
            if encoder == hub.MULTILINGUAL_MODEL and self._is_english and not self.encoder:
                log.info("Some posts are not in English, and get the multilingual encoder.")
            self._searchers[encoder] = Searcher.of(self._texts, self._index, encoder, self.jobs)
            if encoder not in CALIBRATED:
                log.warning(f"The scores are not calibrated for {encoder}. Read some matches.")
        return self._searchers[encoder]
