"""What a network adds to the plain SVM: fine_tuning.py CORPUS MODEL [--full] [--folds 0 1]

Five stratified folds of a corpus without its exact copies. Each row is one score added to the
SVM's, both divided by their standard deviations.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC

from misinfo_cli.networks.encoders.embeddings import embed
from misinfo_cli.networks.finetune import transformer
from tests.benchmarks.timing import DATA, row

CORPORA = {
    "pan24-en": "pan24/en_train.csv.gz",
    "pan24-es": "pan24/es_train.csv.gz",
    "constraint": "constraint/train.csv",
    "weibo21": "weibo21/train.csv.gz",
}


def plain_svm(chinese):
    options = {"min_df": 2, "sublinear_tf": True}
    words = TfidfVectorizer(ngram_range=(1, 2), **options)
    letters = TfidfVectorizer(analyzer="char", ngram_range=(1, 3) if chinese else (2, 5), **options)
    return make_pipeline(make_union(words, letters), LinearSVC(random_state=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("model")
    parser.add_argument("--full", action="store_true", help="train every layer")
    parser.add_argument("--epochs", type=int, help="if not the recipe's")
    parser.add_argument("--frozen", action="store_true", help="also try frozen embeddings")
    parser.add_argument("--folds", type=int, nargs="+", default=range(5))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--scores", help="a CSV file for each post's scores")
    args = parser.parse_args()

    posts = pd.read_csv(DATA / CORPORA[args.corpus]).rename(columns={"tweet": "text"})
    posts = posts.drop_duplicates("text")
    texts = posts["text"].to_numpy(object)
    targets = posts["label"].isin(["conspiracy", "fake"]).to_numpy(int)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(texts, targets))
    recipe = transformer.FULL if args.full else transformer.QUICK
    recipe = replace(recipe, epochs=args.epochs or recipe.epochs)
    vectors = embed(texts, model=args.model, jobs=args.jobs) if args.frozen else None
    parts = []
    for train, test in (splits[fold] for fold in args.folds):
        svm = plain_svm(args.corpus == "weibo21").fit(texts[train], targets[train])
        scores = {"target": targets[test], "SVM": svm.decision_function(texts[test])}
        if args.frozen:
            kernel = SVC(C=2, gamma=0.5 / vectors[train].var(axis=0).sum())
            scores["frozen"] = kernel.fit(vectors[train], targets[train]).decision_function(
                vectors[test]
            )
        options = {"model": args.model, "recipe": recipe, "jobs": args.jobs}
        start = time.perf_counter()
        held_out = np.random.default_rng(0).permutation(len(train))[: len(train) // 10]
        tuned = transformer.fine_tune(texts[train], targets[train], held_out=held_out, **options)
        seconds = time.perf_counter() - start
        estimate = transformer.estimate_seconds(texts[train], **options)
        print(
            f"Fine-tuned in {seconds:.0f} s; the estimate for a cold cache is {estimate:.0f} s.",
            flush=True,
        )
        scores["tuned"] = transformer.logits(tuned.weights, texts[test], jobs=args.jobs) @ [-1, 1]
        parts.append(pd.DataFrame(scores, index=test))
        if args.scores:
            pd.concat(parts).to_csv(args.scores)
    report(pd.concat(parts))


def report(scores):
    targets, scaled = scores["target"], scores / scores.std()
    unsure = scaled["SVM"].abs() < scaled["SVM"].abs().quantile(0.25)
    row("score", "MCC alone", "with the SVM", "for its least sure quarter", "AUC with the SVM")
    for name in scores.columns.drop("target"):
        blend = scaled["SVM"] + scaled[name]
        choices = scaled[name], blend, blend.where(unsure, scaled["SVM"])
        figures = [matthews_corrcoef(targets, choice > 0) for choice in choices]
        row(name, *(f"{figure:.3f}" for figure in (*figures, roc_auc_score(targets, blend))))


if __name__ == "__main__":
    main()
