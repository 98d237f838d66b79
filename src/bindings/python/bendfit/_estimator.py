"""The regressor and its base. They follow scikit-learn's conventions without needing it."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bendfit import _core, _frames
from bendfit._arrays import Array, column_names, derivative_rows, doubles, per_row
from bendfit._effect import Effect, find_effects

if TYPE_CHECKING:
    from typing_extensions import Self


class NotFittedError(ValueError, AttributeError):
    """Raised in place of scikit-learn's own when that is not loaded."""


def _option_text(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return ("x" if name == "hidden" else ",").join(map(str, value))
    return str(value)


@dataclass(eq=False, repr=False, kw_only=True)
class BendEstimator:
    """The options, and all else that the regressor and the classifier share."""

    model: str | None = None
    loss: str | None = None
    hidden: int | str | Sequence[int] | None = None
    activation: str | None = None
    bends: int | None = None
    basis: str | None = None
    intercept: bool | None = None
    bandwidth: float | None = None
    scale: str | None = None
    log: str | Sequence[str] | None = None
    incomplete: str | None = None
    l2: float | None = None
    solver: str | None = None
    precision: str | None = None
    learning_rate: float | None = None
    schedule: str | None = None
    momentum: float | None = None
    batch_size: int | str | None = None
    epochs: int | None = None
    shuffle: bool | None = None
    start: str | None = None
    steepness: float | None = None
    validation: float | None = None
    split: str | None = None
    patience: int | None = None
    members: int | None = None
    effort: float | None = None
    max_error: float | str | None = None
    time_limit: float | None = None
    seed: int | None = None
    threads: int | None = None
    instructions: str | None = None

    @staticmethod
    def _require_target(y: object) -> None:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")

    def _fit(
        self,
        X: ArrayLike,
        targets: Array,
        target_names: list[str] | None,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        derivatives: ArrayLike | None = None,
        classes: list[str] | None = None,
    ) -> None:
        """With `classes`, each target is a place in that list."""
        x, features = _frames.read_for_fit(X, fill=self._fills())
        weights = codes = None
        if sample_weight is not None:
            weights = np.ascontiguousarray(doubles(per_row(sample_weight, len(x), "sample_weight")))
        if groups is not None:
            codes = np.unique(per_row(groups, len(x), "groups"), return_inverse=True)[1]
        names = _frames.input_names(features) or None
        options = self._options(*self.get_params())
        if self._fills():
            options["incomplete"] = "fill"
        if classes is not None:
            options["loss"] = "cross-entropy"
        slopes = None if derivatives is None else derivative_rows(derivatives, x, targets)
        model = _core.fit(
            options,
            x,
            targets,
            weights,
            codes,
            names,
            target_names,
            slopes,
            column_names(derivatives),
            classes,
            _frames.categories(features),
        )
        self._adopt(
            model, flat=targets.ndim == 1 and not classes, named=column_names(X) is not None
        )

    def _outputs(self, X: ArrayLike) -> Array:
        x = self._inputs(X)
        y = np.empty((len(x), *self._shape))
        _core.predict(self._model, self._machine(), x, y)
        return y

    def jacobian(self, X: ArrayLike) -> Array:
        """Derivatives, shaped as the predictions with one more axis for the inputs."""
        x = self._inputs(X)
        y = np.empty((len(x), *self._shape))
        slopes = np.empty((*y.shape, x.shape[1]))
        _core.predict(self._model, self._machine(), x, y, slopes.reshape(len(x), -1))
        return slopes

    def hessian(self, X: ArrayLike) -> Array:
        """Second derivatives, shaped as the predictions with two more axes."""
        x = np.ascontiguousarray(self._inputs(X))
        result = np.empty((len(x), *self._shape, x.shape[1], x.shape[1]))
        for row, out in zip(x, result, strict=True):
            _core.hessian(self._model, row, out.reshape(-1))
        return result

    def outside(self, X: ArrayLike) -> NDArray[np.bool_]:
        """For each row, whether it leaves the training range."""
        x = self._inputs(X)
        _, low, high = zip(*_core.columns(self._model)[1][: x.shape[1]], strict=True)
        filled = np.isnan(x) & (self._rule is not None)
        return np.asarray(~((x >= low) & (x <= high) | filled).all(axis=1))

    def explain(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> list[Effect]:
        """Each input's importance and effect on these rows, the most important first."""
        x = self._inputs(X)
        options = self._machine() | self._options("seed")
        return find_effects(self._model, options, x, sample_weight, self._shape)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that the command line and the C library read."""
        self._check_fitted()
        _core.save(self._model, os.fsencode(path))

    @classmethod
    def _load(cls, path: str | os.PathLike[str], *, classes: bool) -> Self:
        estimator = cls()
        model = _core.load(os.fsencode(path), True)
        if ("classes" in _core.report(model)) != classes:
            other = "BendRegressor" if classes else "BendClassifier"
            raise ValueError(f"{os.fspath(path)} holds a model for {other}.load")
        inputs, columns = _core.columns(model)
        estimator._adopt(
            model, flat=len(columns) == inputs + 1, named=columns[0][0].partition("=")[0] != "x1"
        )
        return estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: object) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise ValueError(f"Invalid parameter {name!r} for {type(self).__name__}")
        vars(self).update(params)
        return self

    def _options(self, *names: str) -> dict[str, str]:
        values = {name: getattr(self, name) for name in names}
        return {name: _option_text(name, v) for name, v in values.items() if v is not None}

    def _machine(self) -> dict[str, str]:
        """For predictions. `_inputs` has refused the blanks that are not to be filled."""
        threads = {} if self.threads is None else {"threads": str(self.threads)}
        return {"incomplete": "fill", **threads}

    def _fills(self) -> bool:
        """Whether a fit fills blanks, as the automatic choice does unless it is told otherwise."""
        if self.incomplete is not None:
            return str(self.incomplete).lower() == "fill"
        return (
            self.model in (None, "network")
            and self.solver in (None, "auto")
            and self.max_error is None
        )

    def _adopt(self, model: object, *, flat: bool, named: bool) -> None:
        inputs, columns = _core.columns(model)
        self._model = model
        self._shape = () if flat else (len(columns) - inputs,)
        self.input_names_ = [column[0] for column in columns[:inputs]]
        self._features = _frames.features_of(self.input_names_, _core.categories(model))
        self._rule = _core.incomplete(model)
        self.n_features_in_ = len(self._features)
        self.report_ = _core.report(model)
        vars(self).pop("feature_names_in_", None)
        if named:
            self.feature_names_in_ = np.array([f.name for f in self._features], dtype=object)

    def _check_fitted(self) -> None:
        if not hasattr(self, "_model"):
            theirs = sys.modules.get("sklearn.exceptions")
            error = theirs.NotFittedError if theirs else NotFittedError
            raise error(f"This {type(self).__name__} is not fitted yet; call fit first")

    def _inputs(self, X: Any) -> Array:
        """A data frame's columns are matched by name, as on the command line."""
        self._check_fitted()
        rule = self._rule and str(self.incomplete or self._rule).lower()
        named = hasattr(self, "feature_names_in_")
        x = _frames.read_for_model(X, self._features, named=named, rule=rule)
        if x.shape[1] != len(self.input_names_):
            raise ValueError(
                f"X has {x.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(self.input_names_)} features as input"
            )
        return x

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_model" in state:
            state["_model"] = _core.save(self._model)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            model = _core.load(state["_model"], False)
            self._adopt(model, flat=self._shape == (), named="feature_names_in_" in state)

    def __repr__(self) -> str:
        named = (f"{k}={v!r}" for k, v in self.get_params().items() if v is not None)
        return f"{type(self).__name__}({', '.join(named)})"


class BendRegressor(BendEstimator):
    """A network, linear or kernel model. With no options it chooses for itself.

    The options are those of `bendfit fit --help`; None leaves one unset.
    After a fit, `report_` says what was done and how well.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        derivatives: ArrayLike | None = None,
    ) -> Self:
        """Rows with the same value in `groups` are held out together.

        Known `derivatives` are shaped as `jacobian` returns them, with NaN for the unknown.
        """
        self._require_target(y)
        if self.loss == "cross-entropy":
            raise ValueError("the loss 'cross-entropy' is BendClassifier's")
        targets = doubles(y)
        if targets.ndim not in (1, 2):
            raise ValueError(f"y has {targets.ndim} dimensions and needs 1 or 2")
        self._fit(X, targets, column_names(y), sample_weight, groups, derivatives)
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._outputs(X)

    def interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Array, Array]:
        """Lower and upper bounds that hold a new target with this probability."""
        x = self._inputs(X)
        y, lower, upper = np.empty((3, len(x), *self._shape))
        _core.predict(self._model, self._machine(), x, y, lower, upper, level)
        return lower, upper

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R squared, averaged over the targets."""
        predicted = self.predict(X)
        actual = doubles(y).reshape(predicted.shape)
        weights = None if sample_weight is None else doubles(sample_weight)
        error = np.average((predicted - actual) ** 2, axis=0, weights=weights)
        mean = np.average(actual, axis=0, weights=weights)
        variance = np.average((actual - mean) ** 2, axis=0, weights=weights)
        unexplained = np.where(variance > 0, error / np.where(variance > 0, variance, 1), error > 0)
        return float(1 - np.mean(unexplained))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls._load(path, classes=False)

    def __sklearn_tags__(self) -> object:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            input_tags=InputTags(allow_nan=self._fills()),
            regressor_tags=RegressorTags(),
        )
