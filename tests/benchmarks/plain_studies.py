"""The plain way to a text study's commands: TF-IDF and a linear SVM, in scikit-learn."""

import joblib
import numpy as np
import pandas as pd

from tests.benchmarks import plain_features


def plain_svm(lang="en"):
    """The five lines that a user would write."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    sizes = (1, 3) if lang == "zh" else (2, 5)
    chars = TfidfVectorizer(analyzer="char_wb", ngram_range=sizes, sublinear_tf=True, min_df=2)
    return make_pipeline(make_union(words, chars), LinearSVC())


def _units(study, path):
    """A table of `text` and `label` for each language that gets a model."""
    posts = pd.read_csv(path, keep_default_na=False)
    if study == "hkfake":
        return [("all", posts)]
    return (
        posts.groupby("user")
        .agg({"text": "\n".join, "label": "first", "lang": "first"})
        .groupby("lang")
    )


def features(study, path):
    posts = pd.read_csv(path, keep_default_na=False)
    table = getattr(plain_features, study.replace("-", "_"))(posts)
    print((table if study == "hkfake" else table.groupby(posts["user"]).mean()).to_csv())


def train(study, path):
    models = {
        lang: plain_svm().fit(units["text"], units["label"]) for lang, units in _units(study, path)
    }
    joblib.dump(models, f"{study}.joblib")


def evaluate(study, path):
    from sklearn.model_selection import cross_val_score

    for _, units in _units(study, path):
        print(cross_val_score(plain_svm(), units["text"], units["label"], n_jobs=-1))


def predict(study, path):
    models = joblib.load(f"{study}.joblib")
    for lang, units in _units(study, path):
        print(pd.Series(models[lang].predict(units["text"])).to_csv())


def explain(study, path):
    """Each verdict's five largest n-grams."""
    models = joblib.load(f"{study}.joblib")
    for lang, units in _units(study, path):
        step, svm = models[lang]
        names = step.get_feature_names_out()
        for parts in step.transform(units["text"]).multiply(svm.coef_).tocsr():
            print(names[parts.indices[np.argsort(-abs(parts.data))[:5]]])


def sample(path, labels, n):
    """The posts that an SVM on the labels so far is least sure of."""
    posts = pd.read_csv(path, keep_default_na=False).drop(columns="label").set_index("id")
    known = pd.read_csv(labels).set_index("id")["label"]
    svm, rest = plain_svm().fit(posts["text"][known.index], known), posts.drop(known.index)
    print(rest.iloc[np.argsort(abs(svm.decision_function(rest["text"])))[:n]].to_csv())


def bert_base(path):
    """A BERT-base classifier's forward pass, in float32 and in padded batches of like length."""
    plain_features.embeddings(pd.read_csv(path)["text"].tolist(), "google-bert/bert-base-uncased")
