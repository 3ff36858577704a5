"""The text studies as scikit-learn estimators.

A sample is a text, a list of texts (an author's feed), or a row of a DataFrame of posts.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from misinfo_cli import api
from misinfo_cli.core.errors import InputError
from misinfo_cli.core.options import Names, PathLike, given_options
from misinfo_cli.engine.data.classes import is_positive, to_targets
from misinfo_cli.engine.data.units import PostFilter, Units
from misinfo_cli.engine.fitting.plans import chosen_groups, families
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.members import TableMember
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.model.verdicts import Decision, probability_columns, verdict_chunks
from misinfo_cli.engine.options import FeatureOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.labels.spelling import tidy
from misinfo_cli.io.posts.table import TRANSLATED_FROM, read_posts
from misinfo_cli.studies import find_study

#: From this share of samples without a sound verdict, `predict` warns.
_MANY_UNSOUND = 0.25


@dataclass(frozen=True)
class _Samples:
    """`posts` is a post table. A post's `id` is its row there, and `owners` its sample."""

    posts: pd.DataFrame
    owners: np.ndarray
    index: pd.Index
    are_feeds: bool

    @classmethod
    def of(cls, X: Any) -> _Samples:
        if isinstance(X, str):
            raise InputError(f"X is the one string {X[:30]!r}. Give a list of texts.")
        if isinstance(X, pd.DataFrame):
            table, index, are_feeds = X.reset_index(drop=True), X.index, False
        else:
            if getattr(X, "ndim", 1) > 1 and X.shape[1:] != (1,):
                raise InputError(
                    f"X has the shape {X.shape}, and nothing says which column is the text. Give "
                    "that column, a DataFrame of posts, or a list of feeds."
                )
            samples = pd.Series(list(X[:, 0] if getattr(X, "ndim", 1) == 2 else X), dtype=object)
            index = X.index if isinstance(X, pd.Series) else samples.index
            are_feeds = bool(samples.map(pd.api.types.is_list_like).any())
            table = samples.explode().to_frame("text")
            table = table.assign(user=table.index) if are_feeds else table
        # The numbers keep rows with nothing in them, and repeated ids, apart.
        numbered = table.reset_index(drop=True).assign(sample_row=np.arange(len(table)))
        posts = pd.concat(read_posts(numbered, api.Reading(id_column="sample_row")))
        wanted = ["id", "user", "time", "lang", "text", "is_repost", TRANSLATED_FROM]
        return cls(posts.filter(wanted), table.index.to_numpy(), index, are_feeds)

    def spread(self, table: pd.DataFrame, kind: str) -> pd.DataFrame:
        """Units' rows, found by `id`, as the samples'. A post has its author's."""
        if self.are_feeds and kind == "post":
            raise InputError("This model judges posts. Give it texts, not lists of them.")
        keys = self.posts["user" if kind == "author" else "id"].groupby(self.owners).first()
        return table.set_index("id").reindex(keys).set_axis(self.index)


class _OnText(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


@dataclass(eq=False, repr=False)
class StudyClassifier(ClassifierMixin, _OnText):
    """A study's method. `options` has any other parameters of `api.train`, by name.

    As scikit-learn requires, `predict` answers for every sample. `verdicts` withholds those that
    are unlike the training data, as the command does.
    """

    study: str | Study = "hkfake"
    method: str | None = None
    classifier: str | None = None
    groups: Names | None = None
    encoder: str | None = None
    per_post: bool | None = None
    positive: Any = None
    options: Mapping[str, Any] | None = None
    seed: int = 0
    jobs: int = 0

    def fit(self, X: Any, y: Any, accounts: Any = None) -> Self:
        """`accounts` names each text's author, so that calibration keeps accounts apart."""
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y, accounts)
        check_classification_targets(y)
        self.classes_, samples = np.unique(y), _Samples.of(X)
        posts = samples.posts.assign(label=_spelled(y).array[samples.owners])
        if accounts is not None and not samples.are_feeds:
            posts["user"] = np.asarray(accounts).astype(str)
        per_post = self.per_post
        if samples.are_feeds or not isinstance(X, pd.DataFrame) or (posts["user"] == "").all():
            per_post = not samples.are_feeds
        own: dict[str, Any] = {
            "method": self.method,
            "classifier": self.classifier,
            "groups": self.groups,
        }
        own |= {"encoder": self.encoder, "per_post": per_post, "positive": self._positive()}
        options = own | dict(self.options or {})
        model = api.train(self.study, posts, seed=self.seed, jobs=self.jobs, **options)
        if len(model.labels) != len(self.classes_):
            raise InputError(f"The labels {self.classes_} are not all distinct from each other.")
        self.model_ = replace(
            model, provenance={**model.provenance, "classes": self.classes_.tolist()}
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each sample's probabilities. A sample without usable text gets the classes' shares."""
        table = self._predict(X, judge_all=True)
        if (unsound := (table["unlike"] | table["probability"].isna()).mean()) > _MANY_UNSOUND:
            warnings.warn(
                f"{unsound:.0%} of the samples are unlike the training data or can't be judged, so "
                "their probabilities are not sound. See `verdicts`.",
                stacklevel=2,
            )
        shares = np.mean([each.ensemble.shares for each in self.model_.submodels.values()], axis=0)
        found = table[probability_columns(self.model_.labels)].to_numpy(float)
        return np.where(np.isnan(found), shares, found)[:, self._places()]

    def predict(self, X: Any) -> Any:
        """The likeliest class, in the labels' own type; a Series if `X` has an index."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        found = self.classes_[likeliest]
        return pd.Series(found, X.index) if isinstance(X, pd.Series | pd.DataFrame) else found

    def verdicts(self, X: Any) -> pd.DataFrame:
        """`prediction`, `probability` and `note`; the first two are missing where it has none."""
        table = self._predict(X, judge_all=False)
        own = dict(zip(np.array(self.model_.labels)[self._places()], self.classes_, strict=True))
        prediction = table["prediction"].map(own).convert_dtypes()
        return table[["prediction", "probability", "note"]].assign(prediction=prediction)

    def explain(self, X: Any = None, top: int = 5) -> pd.DataFrame:
        """Each sample's reasons, under its index; without `X`, what drives the model."""
        check_is_fitted(self)
        if X is None:
            return api.drivers(self.study, self.model_, top=top)
        samples = _Samples.of(X)
        table = api.reasons(self.study, self.model_, samples.posts, top=top, jobs=self.jobs)
        ids = samples.spread(
            table[["id"]].drop_duplicates().assign(unit=lambda t: t["id"]), self.model_.unit
        )
        return ids.join(table.set_index("id"), on="unit").drop(columns=["unit", "post_id"])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The named features that the model uses. N-grams and embeddings have no names."""
        check_is_fitted(self)
        return np.array(list(self.model_.features), object)

    def save(self, path: PathLike) -> None:
        """Write a model file, which the commands open too."""
        check_is_fitted(self)
        self.model_.save(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """A fitted classifier, from any model file."""
        model: Model = api.load_model(path)
        loaded = cls(model.study, model.method, model.classifier or None)
        loaded.classes_ = np.array(model.provenance.get("classes", sorted(model.labels)))
        loaded.model_ = model
        return loaded

    def _positive(self) -> str | None:
        """The obvious class or, as in scikit-learn, the later of two."""
        if len(self.classes_) != 2:
            return None
        names = _spelled(self.classes_ if self.positive is None else np.array([self.positive]))
        obvious = names[names.map(is_positive)]
        return (obvious if len(obvious) == 1 else names).iloc[-1]

    def _places(self) -> np.ndarray:
        return to_targets(_spelled(self.classes_), self.model_.labels)

    def _predict(self, X: Any, judge_all: bool) -> pd.DataFrame:
        check_is_fitted(self)
        samples = _Samples.of(X)
        loader = Loader(find_study(self.study), samples.posts, jobs=self.jobs)
        table = pd.concat(verdict_chunks(self.model_, loader, Decision(judge_all=judge_all), True))
        table = samples.spread(table, self.model_.unit)
        return table.fillna({"note": "without an author"}).assign(unlike=table["unlike"].eq(True))


@dataclass(eq=False, repr=False)
class StudyFeatures(TransformerMixin, _OnText):
    """A study's features, a row a sample. What is undefined gets the training samples' median.

    `options` has any other parameters of `api.features`, by name. Every post counts.
    """

    study: str | Study = "hkfake"
    groups: Names | None = None
    options: Mapping[str, Any] | None = None
    jobs: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        study, (samples, units) = find_study(self.study), self._units(X)
        named: Any = {**(self.options or {}), "groups": self.groups}
        named.pop("per_post", None)  # the samples say what a unit is
        options = given_options(named, FeatureOptions)
        groups = chosen_groups(study, study.methods[study.feature_method], options)
        member = TableMember(families=families(study, groups, options), groups=groups)
        self.member_ = member.adapt(units).learn(units)
        table = self._features(samples, units)
        self.medians_ = table.median().fillna(0.0)
        return table.fillna(self.medians_)

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._features(*self._units(X)).fillna(self.medians_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.member_.columns), object)

    def _units(self, X: Any) -> tuple[_Samples, Units]:
        samples = _Samples.of(X)
        loader = Loader(find_study(self.study), samples.posts, jobs=self.jobs)
        loader.read(per_post=True, options={})
        units = loader.select("author" if samples.are_feeds else "post", PostFilter())
        return samples, units.take(units.table["note"] == "")

    def _features(self, samples: _Samples, units: Units) -> pd.DataFrame:
        return samples.spread(self.member_.features(units).assign(id=units.table["id"]), units.kind)


def _spelled(labels: np.ndarray) -> pd.Series:
    """Spell labels as a file would. One that would be read as no label, such as NA, is quoted."""
    names = pd.Series(labels.astype(str), dtype="str")
    return tidy(names).mask(tidy(names) == "", "'" + names + "'")
