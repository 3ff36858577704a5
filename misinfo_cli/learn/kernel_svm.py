"""An SVM whose cost stays linear in the rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

_LANDMARKS = 400


class KernelSvm(ClassifierMixin, BaseEstimator):
    """libsvm, whose time grows with the square of the rows, up to `exact_rows`.

    Beyond that it is a linear SVM on Nyström's approximation of the kernel.
    """

    def __init__(
        self,
        C: float = 1,
        gamma: float | None = None,
        kernel: str = "rbf",
        exact_rows: int = 2000,
        random_state: int = 0,
    ) -> None:
        self.C, self.gamma, self.kernel = C, gamma, kernel
        self.exact_rows, self.random_state = exact_rows, random_state

    def fit(self, X: Any, y: Any) -> KernelSvm:
        self.gamma_ = self.gamma or 1 / X.shape[1]
        linear = LinearSVC(C=self.C, dual=False, tol=1e-3)
        if len(X) <= self.exact_rows:
            # libsvm can take hours to converge on a linear kernel with a large C.
            svm = SVC(C=self.C, gamma=self.gamma_, kernel=self.kernel, max_iter=300 * len(X))
        elif self.kernel == "linear":
            svm = linear
        else:
            options = {"n_components": _LANDMARKS, "random_state": self.random_state}
            svm = make_pipeline(Nystroem(gamma=self.gamma_, **options), linear)
        self.svm_ = svm.fit(X, y)
        self.classes_ = self.svm_.classes_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        return self.svm_.decision_function(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.svm_.predict(X)
