"""Is a post about an event fake or real? Morphology, vocabulary, parts of speech and sentiment."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from misinfo_cli.engine.data.training_set import TrainingSet
from misinfo_cli.engine.data.units import Units
from misinfo_cli.engine.families import Family, map_parts, simple_family
from misinfo_cli.engine.study import Exhibit, Method, PaperProtocol, Study
from misinfo_cli.features import morphology, parts_of_speech, sentiment, vocabulary
from misinfo_cli.features.vocabulary import Entropy, learn_entropy
from misinfo_cli.learn.classifiers import C45, FOREST, NAIVE_BAYES, SVM, TREE, Classifier
from misinfo_cli.studies.shared import FEED, TEXT_METHODS, TaggedFamily
from misinfo_cli.text import ngrams

_TOP, _DEPTH, _SHOWN = 10, 4, 40


@dataclass(frozen=True)
class PartsOfSpeech(TaggedFamily):
    def post_columns(self, group: str) -> Sequence[str]:
        return parts_of_speech.COLUMNS

    def describe(self, posts: pd.DataFrame, jobs: int) -> pd.DataFrame:
        return parts_of_speech.describe(posts["text"].tolist(), tagger=self.tagger, jobs=jobs)


@dataclass(frozen=True)
class WordEntropy(Family):
    """Its view is each post's stems, whose probabilities are learned from the training posts."""

    learns = True

    def post_columns(self, group: str) -> Sequence[str]:
        return ["entropy"]

    def transform(self, units: Units) -> ngrams.Counts:
        stems = [
            post for part in map_parts(vocabulary.stems, units.posts, units.jobs) for post in part
        ]
        return ngrams.count({ngrams.WORDS: stems}, {ngrams.WORDS: [1]}, units.owners, len(units))

    def fit(self, views: Iterable[ngrams.Counts]) -> Entropy:
        return learn_entropy(views)


def _exhibits(
    data: TrainingSet, table: pd.DataFrame, columns: Mapping[str, str], seed: int
) -> list[Exhibit]:
    """The paper's correlations, mutual information and small tree, of all the labelled posts."""
    from sklearn.feature_selection import mutual_info_classif

    from misinfo_cli.learn.c45 import C45Classifier

    filled, positive = table.fillna(table.median().fillna(0.0)), data.classes[1]
    information = mutual_info_classif(filled, data.targets, random_state=seed)
    ranking = pd.Series(information, table.columns).sort_values(ascending=False, kind="stable")
    selected = list(ranking.index[:_TOP])
    tree = C45Classifier(max_depth=_DEPTH).fit(filled[selected], data.targets).tree_
    shown = table[[name for name in table if name in ranking.index[:_SHOWN]]]
    matrix = pd.concat([pd.Series(data.targets, name=f"class: {positive}"), shown], axis=1).corr()
    closest = matrix.iloc[0, 1:].dropna().sort_values(key=abs, ascending=False).head(3)
    return [
        Exhibit(
            "Correlations",
            f"The first row is the class: red there means higher in posts labelled {positive}. "
            f"Closest to it: {', '.join(f'{name} ({r:+.2f})' for name, r in closest.items())}. "
            "A feature that never varies is grey.",
            "correlations",
            {"matrix": matrix},
        ),
        Exhibit(
            "Mutual information",
            f"How much each feature alone tells about the class. The first {len(selected)}, in "
            "blue, are what the paper's selection keeps. This ranking is of all the labelled "
            "posts; in an evaluation each fold makes its own.",
            "information",
            {"ranking": ranking.head(_SHOWN), "kept": len(selected)},
        ),
        Exhibit(
            "Decision tree",
            f"C4.5 on those {len(selected)} features, at most {_DEPTH} tests deep. Read from the "
            "left: each box has the test that leads to it, and how many posts got there. The tree "
            "was grown on these same posts, so its shares describe them and are not a score.",
            "tree",
            {"tree": tree, "names": selected, "labels": data.classes},
        ),
    ]


_FAMILIES = (
    simple_family("morphology", morphology.COLUMNS, morphology.describe),
    simple_family("vocabulary", vocabulary.COLUMNS, vocabulary.describe),
    PartsOfSpeech("parts-of-speech", ("parts-of-speech",)),
    simple_family("sentiment", sentiment.COLUMNS, sentiment.describe),
    WordEntropy("entropy", ("entropy",)),
)
_ENTROPY_SPLITS = {"criterion": "entropy"}
_CLASSIFIERS = {
    "forest": Classifier(FOREST, parameters={**_ENTROPY_SPLITS, "n_estimators": 200}, scaling=None),
    "naive-bayes": Classifier(NAIVE_BAYES, scaling="minmax", top=_TOP),
    "svm": Classifier(SVM, {"C": [1, 30], "gamma": [1, 10]}, scaling="minmax", top=_TOP),
    "c45": Classifier(C45, scaling=None, top=_TOP),
    "tree": Classifier(TREE, parameters=_ENTROPY_SPLITS, scaling=None, top=_TOP),
}

STUDY = Study(
    name="hkfake",
    unit="post",
    families=(*_FAMILIES, FEED),
    methods={
        "paper": Method(
            groups=tuple(family.name for family in _FAMILIES),
            classifiers=_CLASSIFIERS,
            options={"english_only": True},
            protocol=PaperProtocol(classifiers=("naive-bayes", "svm", "c45", "forest")),
        ),
        **TEXT_METHODS,
    },
    feature_method="paper",
    papers=(
        "Hong Kong Protests: Using Natural Language Processing for Fake News Detection on Twitter",
    ),
    exhibits=_exhibits,
)
