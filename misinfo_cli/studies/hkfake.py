"""Is a post about an event fake or real? Morphology, vocabulary, parts of speech and sentiment."""

from misinfo_cli.engine.settings import Settings
from misinfo_cli.engine.study import ENTROPY, Family, Method, Protocol, Study, simple_family
from misinfo_cli.features import morphology, parts_of_speech, sentiment, vocabulary
from misinfo_cli.learn import classifiers
from misinfo_cli.learn.classifiers import Classifier
from misinfo_cli.networks import hub
from misinfo_cli.studies.shared import FEED, pin_tagger, text_methods

_FAMILIES = (
    simple_family("morphology", morphology.COLUMNS, morphology.describe),
    simple_family("vocabulary", vocabulary.COLUMNS, vocabulary.describe),
    Family(
        ("parts-of-speech",),
        lambda *_: parts_of_speech.COLUMNS,
        lambda posts, settings, jobs: parts_of_speech.describe(
            posts["text"].tolist(), tagger=settings.tagger, jobs=jobs
        ),
        pin=pin_tagger,
    ),
    simple_family("sentiment", sentiment.COLUMNS, sentiment.describe),
)
_GROUPS = (*(family.groups[0] for family in _FAMILIES), ENTROPY)

_TOP = 10
_ENTROPY_SPLITS: dict[str, list[object]] = {"criterion": ["entropy"]}
_CLASSIFIERS = {
    "forest": Classifier(classifiers.forest, [_ENTROPY_SPLITS | {"trees": [200]}], None),
    "naive-bayes": Classifier(classifiers.naive_bayes, scaling="minmax", top=_TOP),
    "svm": Classifier(classifiers.svm, [{"C": [1, 30], "gamma": [1, 10]}], "minmax", _TOP),
    "c45": Classifier(classifiers.c45, scaling=None, top=_TOP),
    "tree": Classifier(classifiers.tree, [_ENTROPY_SPLITS], None, _TOP),
}

HKFAKE = Study(
    name="hkfake",
    unit="post",
    families=(*_FAMILIES, FEED),
    methods={
        "paper": Method(
            ("features",),
            _GROUPS,
            _CLASSIFIERS,
            settings={"english_only": True},
            protocol=Protocol(classifiers=("naive-bayes", "svm", "c45", "forest")),
        ),
        **text_methods(_GROUPS, extra_trees=False, num_leaves=31, trees=300),
    },
    feature_method="paper",
    defaults=Settings(encoder=hub.MULTILINGUAL_MODEL),
)
