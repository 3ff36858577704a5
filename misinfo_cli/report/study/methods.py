"""The sentences that the text studies' reports share."""

from collections.abc import Iterable

from misinfo_cli import __version__
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.model.model import Model
from misinfo_cli.engine.study import Study

CAUTION = (
    "A verdict says that a text resembles a class in the training data. It is not evidence about "
    "a person, and the figures hold only for data like that."
)


def describe_method(method: str, members: Iterable[Member]) -> str:
    """What a method is made of."""
    parts = dict.fromkeys(
        member.describe() + (", asked only where the others are unsure" if member.slow else "")
        for member in members
    )
    return f"The method “{method}” {'blends' if len(parts) > 1 else 'is'} {'; '.join(parts)}."


def describe_model(study: Study, model: Model) -> str:
    """What a model is, and how it was made."""
    sentences = [describe_method(model.method, model.members)]
    if scores := model.provenance.get("scores"):
        units, seed = sum(each["units"] for each in scores.values()), model.provenance["seed"]
        sentences.append(
            f"It was trained on {units:,} labelled {model.unit}s (seed {seed}), "
            "and calibrated by Platt's method on held-out folds that kept accounts and near-copies "
            "apart. A unit gets no verdict if it is less like the training data than nearly all "
            "held-out units were."
        )
    return " ".join([*sentences, describe_software(study)])


def describe_software(study: Study | None = None) -> str:
    """The sentence that says what to cite."""
    papers = " and ".join(f"“{title}”" for title in study.papers) if study else ""
    follows = f" The study {study.name} follows {papers}." if study and papers else ""
    return f"The software is misinfo {__version__}.{follows}"
