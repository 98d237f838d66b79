"""The estimator for classes."""

from __future__ import annotations

import os
import re
import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bendfit import _core
from bendfit._arrays import Array, column_names, doubles
from bendfit._estimator import BendEstimator

if TYPE_CHECKING:
    from typing_extensions import Self


def _labels(y: ArrayLike) -> NDArray[Any]:
    """The messages keep to the wording that scikit-learn's users, and its checks, know."""
    # NumPy would turn a NaN in a list of words into one more word.
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim == 2 and labels.shape[1] == 1:
        theirs = sys.modules.get("sklearn.exceptions")
        category = theirs.DataConversionWarning if theirs else UserWarning
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, category, stacklevel=3)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y has shape {labels.shape}, and should be a 1d array of classes")
    if labels.dtype.kind == "O":
        words = [isinstance(label, str) for label in labels]
        if any(words) and not all(words):
            row = words.index(False)
            raise ValueError(f"row {row + 1}: y holds {labels[row]!r} among classes that are text")
        if any(words):
            return labels
        labels = np.array(labels.tolist())
    if labels.dtype.kind in "fcO":
        numbers = doubles(labels)
        if not np.isfinite(numbers).all():
            raise ValueError("Input y contains NaN or inf, which is not a class")
        if (numbers != np.floor(numbers)).any():
            raise ValueError("Unknown label type: continuous; use BendRegressor for amounts")
    return labels


def _name(label: object) -> str:
    """As the command line would read it from a table."""
    return str(int(label)) if isinstance(label, float) else str(label)


def _label_array(names: list[str]) -> NDArray[Any]:
    """Whole numbers and truth values come back as such, and all else as text."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array([int(name) for name in names])
    if names == ["False", "True"]:
        return np.array([False, True])
    return np.array(names, dtype=object)


class BendClassifier(BendEstimator):
    """A network or logistic model of classes. With no options it chooses for itself.

    The options are those of `bendfit fit --help`; None leaves one unset.
    After a fit, `classes_` lists the classes, and `report_` says what was done and how well.
    `jacobian` and `hessian` give the derivatives of the probabilities.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows with the same value in `groups` are held out together."""
        self._require_target(y)
        if self.loss not in (None, "cross-entropy"):
            raise ValueError(f"BendClassifier has the loss 'cross-entropy', not {self.loss!r}")
        classes, places = np.unique(_labels(y), return_inverse=True)
        names = [_name(label) for label in classes.tolist()]
        self._fit(X, doubles(places), column_names(y), sample_weight, groups, classes=names)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """A column for each of `classes_`."""
        return self._outputs(X)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        return np.log(self._outputs(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        places = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[places])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy."""
        weights = None if sample_weight is None else doubles(sample_weight)
        predicted = self.predict(X)
        return float(np.average(predicted == np.reshape(y, predicted.shape), weights=weights))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        estimator = cls._load(path, classes=True)
        inputs, columns = _core.columns(estimator._model)
        estimator.classes_ = _label_array([column[0] for column in columns[inputs:]])
        return estimator

    def __sklearn_tags__(self) -> object:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            input_tags=InputTags(allow_nan=self._fills()),
            classifier_tags=ClassifierTags(),
        )
