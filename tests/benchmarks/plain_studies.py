"""The plain way to a text study's five commands: scikit-learn, on every core where it can be."""

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from misinfo_cli.networks.hub import ENCODER_MODEL, MULTILINGUAL_MODEL
from tests.benchmarks import plain_features

STATISTICS = {"conspiracy": ["mean", "median", "std", "min", "max"], "pan_profile": ["mean"]}


def _units(study, path, method):
    """A table for each language that gets a model, with all that `method` reads."""
    posts = pd.read_csv(path, keep_default_na=False)
    posts["lang"] = posts["lang"] if study == "pan_profile" else "all"
    key = posts.index if study == "hkfake" else posts["user"]
    units = posts.groupby(key).agg({"text": "\n".join, "label": "first", "lang": "first"})
    if method != "ngrams":
        table = getattr(plain_features, study)(posts).groupby(key)
        table = table.agg(STATISTICS.get(study, ["mean"]))
        units = units.join(table.set_axis(range(table.shape[1]), axis=1).add_prefix("feature_"))
    if method == "stack":
        model = ENCODER_MODEL if study == "conspiracy" else MULTILINGUAL_MODEL
        vectors = pd.DataFrame(plain_features.embeddings(posts["text"].tolist(), model))
        units = units.join(vectors.groupby(key).mean().add_prefix("embedding_"))
    return units.groupby("lang")


def _model(method, jobs):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    chars, words = (
        (TfidfVectorizer(analyzer=kind, ngram_range=(1, most), sublinear_tf=True, min_df=2), "text")
        for kind, most in (("char", 6), ("word", 2))
    )
    if method == "ngrams":
        return make_pipeline(make_column_transformer(chars, words), LinearSVC())
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import StackingClassifier

    table, vectors = (("passthrough", make_column_selector(p)) for p in ("feature_", "embedding_"))
    members = {
        "table": (table, LGBMClassifier(n_estimators=200, verbosity=-1, n_jobs=1)),
        "chars": (chars, LinearSVC()),
        "words": (words, LinearSVC()),
        "vectors": (vectors, LinearSVC()),
    }
    pipelines = [
        (name, make_pipeline(make_column_transformer(step), model))
        for name, (step, model) in members.items()
    ]
    return StackingClassifier(pipelines, n_jobs=jobs)


def features(study, path):
    for _, units in _units(study, path, "features"):
        print(units.drop(columns="text").to_csv())


def train(study, path, method):
    models = {
        lang: _model(method, -1).fit(units, units["label"])
        for lang, units in _units(study, path, method)
    }
    joblib.dump(models, f"{study}.{method}.joblib")


def evaluate(study, path, method):
    from sklearn.model_selection import cross_val_score

    for _, units in _units(study, path, method):
        print(cross_val_score(_model(method, 1), units, units["label"], n_jobs=-1))


def predict(study, path, method):
    models = joblib.load(f"{study}.{method}.joblib")
    for lang, units in _units(study, path, method):
        print(models[lang].predict(units))


def explain(study, path, method):
    """Each verdict, with the three largest SHAP values and n-gram shares."""
    models = joblib.load(f"{study}.{method}.joblib")
    for lang, units in _units(study, path, method):
        members = models[lang].named_estimators_
        print(models[lang].predict_proba(units))
        step, trees = members["table"]
        print(np.argsort(-abs(trees.predict(step.transform(units), pred_contrib=True)))[:, :3])
        for step, svm in (members["chars"], members["words"]):
            names = step.get_feature_names_out()
            for shares in sparse.csr_matrix(step.transform(units)).multiply(svm.coef_).tocsr():
                print(names[shares.indices[np.argsort(-abs(shares.data))[:3]]])
