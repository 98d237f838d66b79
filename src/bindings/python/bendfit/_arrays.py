"""Turns what users pass into arrays that the library can borrow.

Some messages keep to the wording that scikit-learn's users, and its checks, know.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def doubles(values: ArrayLike) -> Array:
    """Copies only what is not already aligned doubles with a place for each."""
    if type(values) is not np.ndarray and hasattr(values, "toarray"):
        raise TypeError("Sparse data is not supported; convert it with toarray()")
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.dtype != np.float64 or not array.flags.aligned or 0 in array.strides:
        return array.astype(np.float64, order="C")
    return array


def matrix(x: ArrayLike) -> Array:
    array = doubles(x)
    if array.ndim != 2:
        raise ValueError(
            f"X has {array.ndim} dimensions and needs 2. Reshape your data with "
            "reshape(-1, 1) for one input, or reshape(1, -1) for one row."
        )
    if 0 in array.shape:
        kind = "feature" if len(array) else "sample"
        raise ValueError(
            f"Found 0 {kind}(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return array


def per_row(values: ArrayLike, rows: int, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != (rows,):
        raise ValueError(f"{name} has shape {array.shape} and needs ({rows},)")
    return array


def derivative_rows(derivatives: ArrayLike, x: Array, y: Array) -> Array:
    """One row for each of x, from an array with an axis for the targets or a flat table."""
    array = doubles(derivatives)
    shape = (*y.shape, x.shape[1])
    flat = (len(x), int(np.prod(shape[1:])))
    if array.shape not in (shape, flat) and not (flat[1] == 1 and array.shape == flat[:1]):
        raise ValueError(f"derivatives has shape {array.shape} and needs {shape}")
    return array.reshape(flat)


def column_names(table: object) -> list[str] | None:
    """Those of a data frame or a series, if they are all text."""
    names = list(getattr(table, "columns", [getattr(table, "name", None)]))
    return names if all(isinstance(name, str) for name in names) else None
