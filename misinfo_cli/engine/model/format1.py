"""The migration of model files of format 1, whose tags were the names of that release's classes."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from misinfo_cli.engine.data.units import PostFilter
from misinfo_cli.engine.families import Family
from misinfo_cli.engine.fitting.ensemble import Ensemble
from misinfo_cli.engine.fitting.plans import families
from misinfo_cli.engine.members import Member
from misinfo_cli.engine.members.embeddings import EmbeddingMember, EmbeddingView
from misinfo_cli.engine.members.ngrams import NgramMember
from misinfo_cli.engine.members.table import TableMember
from misinfo_cli.engine.members.transformer import TransformerMember
from misinfo_cli.engine.model.model import Model, Submodel
from misinfo_cli.engine.study import Study
from misinfo_cli.features.vocabulary import Entropy
from misinfo_cli.learn import predictors
from misinfo_cli.learn.calibration import Blend
from misinfo_cli.learn.ngram_svm import NgramSvm
from misinfo_cli.learn.tabular import Tabular
from misinfo_cli.networks.encoders import hub


def _ngram_svm(keys: Any, idf: Any, weights: Any, bias: float, tf_idf: bool) -> NgramSvm:
    if tf_idf:
        return NgramSvm(keys, idf, weights, bias, "log", "kind")
    return NgramSvm(keys, idf, weights, bias, "raw", "none")


#: What takes the settings to migrate stays a dict until `migrate`.
PARTS: dict[str, Callable[..., Any]] = {
    "Booster": predictors.Booster,
    "Entropy": Entropy,
    "Gaussians": predictors.Gaussians,
    "Kernel": predictors.Kernel,
    "Linear": predictors.Linear,
    "Neighbours": predictors.Neighbours,
    "NgramSvm": _ngram_svm,
    "Perceptron": predictors.Perceptron,
    "Tabular": Tabular,
    "Trees": predictors.Trees,
    **dict.fromkeys(["Settings", "Ensemble", "TableMember", "NgramMember"], dict),
    **dict.fromkeys(["EmbeddingMember", "TransformerMember"], dict),
}


def migrate(old: Mapping[str, Any], study: Study) -> Model:
    """The same model in today's classes."""
    submodels = {}
    for lang, ensemble in old["ensembles"].items():
        members = {n: _member(n, fields, old, study) for n, fields in ensemble["members"].items()}
        shares = np.array([1 - ensemble["prevalence"], ensemble["prevalence"]])
        blend = Blend(ensemble["weights"], np.array([0, ensemble["bias"]]))
        submodels[lang] = Submodel(Ensemble(members, shares, [1], [blend]))
    return Model(
        study=old["study"],
        method=old["method"],
        classifier=old["classifier"],
        unit=study.unit,
        labels=old["labels"],
        features=old["features"],
        post_filter=_with_settings(PostFilter(), old["settings"]),
        submodels=submodels,
        importances=old["drivers"],
    )


def _with_settings[T: (PostFilter, Family)](part: T, settings: Mapping[str, Any]) -> T:
    """Format 1 had one record of settings, under the names that the parts' fields still have."""
    names = {each.name for each in dataclasses.fields(part)} & settings.keys() - {"groups"}
    return dataclasses.replace(part, **{name: settings[name] for name in names})


def _member(name: str, fields: Mapping[str, Any], old: Mapping[str, Any], study: Study) -> Member:
    settings = old["settings"]
    encoder, revision = settings["encoder"], settings["encoder_revision"]
    if name == "features":
        groups = tuple(dict.fromkeys(old["features"].values()))
        return TableMember(
            predictors=[fields["model"]],
            families=tuple(_with_settings(each, settings) for each in families(study, groups, {})),
            groups=groups,
            classifier_name=old["classifier"],
            columns=old["features"],
            learned={"entropy": fields["entropy"]} if fields["entropy"] else {},
        )
    if name == "embeddings":
        # Only the two default encoders are known to keep a model's probabilities in int8.
        int8 = encoder in (hub.ENCODER_MODEL, hub.MULTILINGUAL_MODEL)
        view = EmbeddingView(encoder, revision, "mean", prefix="", truncate=True, int8=int8)
        return EmbeddingMember(predictors=[fields["model"]], encoder=encoder, view=view)
    if name == "transformer":
        from misinfo_cli.networks.finetune.bundle import migrate_format1

        weights = migrate_format1(fields["weights"])
        return TransformerMember(encoder=encoder, revision=revision, weights=weights)
    masked = "masked" if settings.get("masked_ngrams") else "none"
    return NgramMember(
        predictors=[fields["model"]],
        char_ngrams=settings["char_ngrams"] or (1, 6),
        word_ngrams=settings["word_ngrams"] or (1, 2),
        cleanup="paper" if settings["paper_ngrams"] else masked,  # type: ignore[arg-type]
    )
