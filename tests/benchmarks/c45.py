"""Compare C45Classifier's trees and accuracy with Weka's J48, and with scikit-learn's CART.

    python tests/benchmarks/c45.py [POSTS]

Needs Java and Weka (`apt install weka`, or set WEKA_JAR). POSTS is a labelled file of posts, whose
morphology, vocabulary and sentiment features join scikit-learn's bundled data sets.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from misinfo_cli.features import morphology, sentiment, vocabulary
from misinfo_cli.io.posts.table import read_posts
from misinfo_cli.learn.c45 import LEAF, C45Classifier

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
FOLDS = 5


def data_sets():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True)
    for path in sys.argv[1:]:
        posts = pd.concat(read_posts(path))
        families = (morphology, vocabulary, sentiment)
        table = pd.concat([family.describe(posts["text"].tolist()) for family in families], axis=1)
        yield Path(path).name, table.fillna(0).to_numpy(), pd.factorize(posts["label"])[0]


def write_arff(path, X, y, classes):
    header = ["@relation data", *(f"@attribute f{column} numeric" for column in range(X.shape[1]))]
    header += [f"@attribute class {{{','.join(map(str, range(classes)))}}}", "@data"]
    np.savetxt(path, np.c_[X, y], "%d", ",", header="\n".join(header), comments="")


def j48(X, y, train, test):
    """Its tests in preorder, as (depth, feature, threshold), and its accuracy."""
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in (("train", train), ("test", test)):
            write_arff(Path(folder, f"{name}.arff"), X[rows], y[rows], y.max() + 1)
        command = ["java", "-cp", JAR, "weka.classifiers.trees.J48"]
        command += ["-t", "train.arff", "-T", "test.arff"]
        said = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    tests = re.findall(r"^([| ]*)f(\d+) <= (-?\d+)", said, re.MULTILINE)
    right = re.findall(r"Correctly Classified Instances +(\d+)", said)[-1]
    return [(bars.count("|"), int(f), int(at)) for bars, f, at in tests], int(right) / len(test)


def tests_of(tree, node=0, depth=0):
    if tree.children_left[node] != LEAF:
        yield depth, tree.feature[node], tree.threshold[node]
        yield from tests_of(tree, tree.children_left[node], depth + 1)
        yield from tests_of(tree, tree.children_right[node], depth + 1)


def compare(X, y):
    # J48 takes values within 1e-5 for equal and prints six decimals. Whole numbers that float32
    # holds exactly give both programs the same data, and thresholds that can be compared.
    X = np.round(X * 10 ** np.floor(np.log10(1e6 / np.maximum(np.abs(X).max(axis=0), 1e-9))))
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y):
        started = time.process_time()
        ours = C45Classifier().fit(X[train], y[train])
        seconds = time.process_time() - started
        cart = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X[train], y[train])
        theirs, accuracy = j48(X, y, train, test)
        yield {
            "same_tree": list(tests_of(ours.tree_)) == theirs,
            "leaves": ours.tree_.n_leaves,
            "j48_leaves": len(theirs) + 1,
            "cart_leaves": cart.get_n_leaves(),
            "accuracy": ours.score(X[test], y[test]),
            "j48_accuracy": accuracy,
            "cart_accuracy": cart.score(X[test], y[test]),
            "fit_cpu_seconds": seconds,
        }


if __name__ == "__main__":
    means = {f"{name} {X.shape}": pd.DataFrame(compare(X, y)).mean() for name, X, y in data_sets()}
    print(f"Means over {FOLDS} folds")
    print(pd.DataFrame(means).T.round(4).to_string())
