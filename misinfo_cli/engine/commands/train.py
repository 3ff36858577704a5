"""Train a model on all labelled units."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from misinfo_cli.core.wording import counted
from misinfo_cli.engine.data.training_set import ANY, TrainingSet, training_sets
from misinfo_cli.engine.data.units import PostFilter
from misinfo_cli.engine.fitting.contributions import importances
from misinfo_cli.engine.fitting.everyday import describe_flagged, everyday_units, flagged_share
from misinfo_cli.engine.fitting.familiarity import fit_familiarity, is_flagged
from misinfo_cli.engine.fitting.fit import (
    announce,
    compute_views,
    expected_seconds,
    fit_plan,
    full_length,
)
from misinfo_cli.engine.fitting.plans import Plan, choose_methods, follows_paper, make_plans
from misinfo_cli.engine.loader import Loader
from misinfo_cli.engine.model.model import HeldOut, Model, Submodel
from misinfo_cli.engine.options import FitOptions, TrainOptions
from misinfo_cli.engine.study import Study
from misinfo_cli.io.files.sources import describe_hash
from misinfo_cli.io.labels.reader import no_labels_hint
from misinfo_cli.learn.calibration import softmax
from misinfo_cli.learn.metrics import measure

log = logging.getLogger(__name__)

#: Fewer units in a class leave nothing to calibrate on.
_FEWEST_UNITS, _FEWEST_ACCOUNTS = 3, 2
_HELD_OUT_KEPT = 20_000
_RECORDED = ("accuracy", "macro_f1", "roc_auc", "mcc", "majority_accuracy")


def train(loader: Loader, options: TrainOptions, seed: int) -> Model:
    """A calibrated model, with a part for each language if the study has one."""
    study, paper = loader.study, follows_paper(options)
    method, classifier = options.get("method"), options.get("classifier")
    on_features = bool(loader.is_table or paper or classifier)
    methods = choose_methods(study, [method] if method else [], options, on_features)
    kind = loader.read(options.get("per_post"), options)
    classifiers = [classifier] if classifier else []
    [plan] = make_plans(
        study, methods, classifiers, options, kind, table_groups=loader.table_groups, paper=paper
    )
    units = loader.select(kind, plan.post_filter)
    hint = no_labels_hint(loader.stream.head)
    sets = training_sets(units, options.get("positive"), study.by_language, _FEWEST_UNITS, hint)
    for data in sets:
        data.require_groups(_FEWEST_ACCOUNTS)
    plans = [plan.adapt(data.units) for data in sets]
    announce(sum(expected_seconds(*pair, 1) for pair in zip(plans, sets, strict=True)), loader.jobs)

    submodels, scores, tables = {}, {}, []
    features = dict(plans[0].table.columns) if plans[0].table else {}
    for own, data in zip(plans, sets, strict=True):
        submodels[data.lang], scores[data.lang], table = _fit(study, own, data, features, seed)
        tables.append(table.assign(lang=data.lang))
    return Model(
        study=study.name,
        method=plan.method,
        classifier=plan.table.classifier_name if plan.table else "",
        unit=kind,
        labels=sets[0].classes,
        features=features,
        post_filter=_for_new_feeds(study, plan, sets, options),
        submodels=submodels,
        importances=pd.concat(tables).to_dict("list"),
        trained_on=np.unique(np.concatenate([data.column("digest") for data in sets])),
        provenance={
            "inputs": list(map(_describe_input, loader.stream.sources)),
            "seed": seed,
            "scores": scores,
        },
    )


def _fit(
    study: Study, plan: Plan, whole: TrainingSet, features: Mapping[str, str], seed: int
) -> tuple[Submodel, dict[str, float], pd.DataFrame]:
    """One language's submodel, its held-out scores, and what drives it."""
    data = whole.take(whole.balanced_rows(seed))
    data = data.with_shortened(_short_lengths(data, plan.post_filter.min_posts))
    compute_views(plan, data)
    fit = fit_plan(plan, data, seed)
    log_odds = fit.held_out(data, seed)
    probabilities = softmax(log_odds)
    familiarity, unlike = fit_familiarity(data, fit, is_flagged(probabilities), seed)

    ensemble = fit.ensemble.at_shares(whole.shares)
    shift = ensemble.blends[0].bias - fit.ensemble.blends[0].bias
    columns = (
        data.targets,
        data.splitter.groups(),
        data.column("randomly_sampled"),
        data.column("digest"),
    )
    rows = np.flatnonzero(~np.isnan(log_odds[:, 0]))[:_HELD_OUT_KEPT]
    held_out = HeldOut(*(column[rows] for column in (log_odds + shift, *columns, unlike)))
    rows = rows[held_out.randomly_sampled]
    targets, groups = (
        held_out.targets[held_out.randomly_sampled],
        held_out.groups[held_out.randomly_sampled],
    )

    where = "" if data.lang == ANY else f" in {data.lang}"
    counts = zip(data.classes, np.bincount(data.targets), strict=True)
    classes = ", ".join(f"{count:,} {label!r}" for label, count in counts)
    log.info(f"Trained {plan.method} on {counted(len(data), data.units.kind)}{where}: {classes}.")
    if len(ensemble.members) < len(plan.members):
        log.info("The network added nothing on held-out units, so the model does without it.")
    scores: dict[str, float] = {"units": len(data), "held_out": len(rows)}
    if len(rows):
        found = measure(
            targets, probabilities[rows].argmax(1), probabilities[rows], groups, data.classes, seed
        )
        scores |= {name: found[name] for name in found if name.startswith(_RECORDED)}
        scores["kept"] = 1 - unlike[rows].mean()
    if scores.get("kept", 1) < 0.9:
        log.warning(
            f"Only {scores['kept']:.0%} of held-out {data.units.kind}s would get a verdict: the "
            "others can't be told from everyday text, or have no words."
        )
    if not scores.get("roc_auc_low", 0) > 0.5:
        log.warning("It was not clearly better than chance on held-out units, so it is never sure.")
    if everyday := everyday_units(study, data, features):
        scores["everyday_flagged"] = flagged_share(ensemble, everyday)
        log.info(describe_flagged(scores["everyday_flagged"], data))
    return Submodel(ensemble, familiarity, held_out), scores, importances(ensemble, data)


def _for_new_feeds(
    study: Study, plan: Plan, sets: Sequence[TrainingSet], options: FitOptions
) -> PostFilter:
    """A model is calibrated for feeds as long as its own, so it reads no more of a longer one."""
    if "max_posts" in options or sets[0].units.kind == "post" or not sets[0].units.has_text:
        return plan.post_filter
    longest = max(study.author_filter.max_posts, *(data.column("posts").max() for data in sets))
    return replace(plan.post_filter, max_posts=min(plan.post_filter.max_posts, int(longest)))


def _short_lengths(data: TrainingSet, fewest: int) -> list[int]:
    """The lengths, below the training feeds', that get a calibration of their own."""
    lengths = [full_length(data)]
    while data.units.has_text and lengths[-1] > 1.7 * fewest:
        lengths.append(max(lengths[-1] // 3, fewest))
    return lengths[1:]


def _describe_input(item: Any) -> tuple[str, str]:
    if isinstance(item, pd.DataFrame):
        return "a table", f"{len(item):,} rows"
    return Path(item).name, describe_hash(Path(item))
