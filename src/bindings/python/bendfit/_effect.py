"""What `explain` says about one input."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bendfit import _core
from bendfit._arrays import Array, doubles, per_row


@dataclass(frozen=True, eq=False)
class Effect:
    """How much an input matters, and the typical prediction at each of its values."""

    name: str
    importance: float
    """Its share of what moves the predictions; the shares add up to 1."""
    together: float
    """The part of that which depends on other inputs, and which the curve cannot show."""
    values: NDArray[Any]
    """Rising numbers, with NaN for a blank; or a category's texts, with None for any other."""
    shares: Array
    """The share of the rows that lie nearest to each value."""
    predictions: Array
    """One for each value, shaped as the model's are."""


def find_effects(
    model: object,
    options: dict[str, str],
    x: Array,
    weights: ArrayLike | None,
    shape: tuple[int, ...],
) -> list[Effect]:
    if weights is not None:
        weights = np.ascontiguousarray(doubles(per_row(weights, len(x), "sample_weight")))
    effects = []
    for name, importance, together, texts, *arrays in _core.explain(model, options, x, weights):
        places, shares, predictions = (np.frombuffer(array).copy() for array in arrays)
        values: NDArray[Any] = places
        if texts:
            values = np.array([None if np.isnan(p) else texts[int(p)] for p in places], object)
        effects.append(
            Effect(name, importance, together, values, shares, predictions.reshape(-1, *shape))
        )
    return effects
