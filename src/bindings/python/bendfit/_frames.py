"""Turns a data frame with text, categories and blanks into the library's inputs.

The rules are those by which the command line reads a table. No package of data frames is imported.
"""

import math
import unicodedata
import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bendfit._arrays import Array, column_names, matrix

MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "?"}
LEAST_CATEGORY_ROWS = 3  # where blanks are filled, a value with fewer counts as one never seen
# Text with more values than the first is free text, unless each value is also common.
FEW_CATEGORIES, COMMON, MAX_CATEGORIES = 50, 20, 1000


class Feature(NamedTuple):
    """A column that a model uses: numbers, or a category with its values."""

    name: str
    values: tuple[str, ...] = ()

    def input_names(self) -> list[str]:
        return [f"{self.name}={value}" for value in self.values[1:]] or [self.name]


class Cells(NamedTuple):
    """A column as its distinct cells, and each row's place among them."""

    distinct: list[object]
    places: NDArray[np.intp]


def _cells(column: Any) -> Cells:
    seen: dict[object, int] = {}
    places = [seen.setdefault(cell, len(seen)) for cell in np.asarray(column, dtype=object)]
    return Cells(list(seen), np.array(places, dtype=np.intp))


def _word(cell: object, literal: tuple[str, ...] = ()) -> str:
    """A cell's text, which is empty for a blank. Literal words are never blanks."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    word = unicodedata.normalize("NFC", str(cell).strip())
    if not isinstance(cell, str):
        return "" if cell is None or word in ("nan", "<NA>", "NaT") else word
    return "" if word.lower() in MISSING and word not in literal else word


def _number(word: str) -> float | None:
    try:
        return float(word) if word else math.nan
    except ValueError:
        return None


def _value(word: str) -> float | None:
    """What is left of a word once a frame's reader has made a number or a truth value of it."""
    return {"false": 0.0, "true": 1.0}.get(word.lower(), _number(word))


def _is_declared_category(column: Any) -> bool:
    return str(column.dtype).lower().startswith(("categor", "enum", "bool"))


def _numbers(column: Any, name: str) -> Array:
    if np.asarray(column).dtype.kind in "fiub":
        return np.asarray(column, dtype=np.float64)
    cells = _cells(column)
    numbers = [_number(_word(cell)) for cell in cells.distinct]
    if None in numbers:
        place = numbers.index(None)
        raise ValueError(
            f'row {np.argmax(cells.places == place) + 1}, column "{name}": '
            f"{cells.distinct[place]!r} is not a number; mend the cell, or give the column the "
            "type of a category"
        )
    return np.array(numbers, dtype=np.float64)[cells.places]


def _indicators(column: Any, feature: Feature) -> tuple[Array, NDArray[np.bool_]]:
    """A category's inputs, with NaN for a value that it lacks, and which rows are blank."""
    cells = _cells(column)
    words = [_word(cell, feature.values) for cell in cells.distinct]
    by_word = {word: code for code, word in enumerate(feature.values)}
    by_value = {_value(word): code for word, code in by_word.items() if _value(word) is not None}
    codes = np.array(
        [
            by_word.get(word, -1 if isinstance(cell, str) else by_value.get(_value(word), -1))
            for cell, word in zip(cells.distinct, words, strict=True)
        ]
    )[cells.places, None]
    inputs = np.where(codes < 0, np.nan, codes == np.arange(1, len(feature.values)))
    return inputs, np.array([not word for word in words])[cells.places]


def _check_spelling(name: str, words: list[str]) -> None:
    seen: dict[str, str] = {}
    for word in words:
        twin = seen.setdefault(word.casefold().removesuffix("."), word)
        if twin != word:
            raise ValueError(
                f'column "{name}": "{twin}" and "{word}" may be one category or two; spell them '
                "alike, or keep them apart by giving the column the type of a category"
            )


def _choose(column: Any, name: str, fill: bool) -> Feature | str:
    """The feature that a column makes, or why it is left out."""
    declared, kind = _is_declared_category(column), np.asarray(column).dtype.kind
    if not declared and kind in "fiuc":
        return Feature(name)
    if not declared and (kind in "mM" or getattr(column.dtype, "kind", None) == "M"):
        return "dates"
    cells = _cells(column)
    counts: Counter[str] = Counter()
    for cell, count in zip(cells.distinct, np.bincount(cells.places), strict=True):
        counts[_word(cell, ("NA",) if declared else ())] += count
    words, rows = [word for word in counts if word], counts.total() - counts[""]
    if not declared:
        if 2 * sum(counts[word] for word in words if _number(word) is not None) > rows:
            return Feature(name)
        if counts[""] > rows and not (fill and 0 < len(words) * LEAST_CATEGORY_ROWS <= rows):
            return "mostly empty"
        if len(words) > min((rows + 1) // 2, MAX_CATEGORIES, max(FEW_CATEGORIES, rows // COMMON)):
            return "free text"
        _check_spelling(name, words)
    elif len(words) > MAX_CATEGORIES:
        raise ValueError(f'column "{name}" has more than the limit of {MAX_CATEGORIES} categories')
    values = [word for word in counts if counts[word] >= LEAST_CATEGORY_ROWS] if fill else words
    if len(values) < 2:
        return "rare values" if len(words) > 1 else "one value"
    return Feature(name, tuple(sorted(values)))


def _is_mixed_frame(x: Any) -> bool:
    """Whether it is a data frame with more than NumPy's numbers."""
    return hasattr(x, "columns") and not all(
        isinstance(dtype, np.dtype) and dtype.kind in "fiuc" for dtype in getattr(x, "dtypes", ())
    )


def _columns(frame: Any) -> dict[str, Any]:
    labels = list(frame.columns)
    if len(set(labels)) < len(labels):
        raise ValueError(f"X has several columns named {Counter(labels).most_common(1)[0][0]!r}")
    names = column_names(frame) or [f"x{j + 1}" for j in range(len(labels))]
    return {name: frame[label] for name, label in zip(names, labels, strict=True)}


def _expand(columns: dict[str, Any], features: list[Feature]) -> tuple[Array, Array]:
    """The inputs, and for each feature a column that is NaN where it is blank."""
    inputs, blanks = [], []
    for feature in features:
        if feature.values:
            indicators, blank = _indicators(columns[feature.name], feature)
            inputs.append(indicators)
            blanks.append(np.where(blank, np.nan, 0))
        else:
            inputs.append(_numbers(columns[feature.name], feature.name))
            blanks.append(inputs[-1])
    return matrix(np.column_stack(inputs)), np.column_stack(blanks)


def _refuse_nan(x: Array, names: list[str], cause: str) -> None:
    for row, column in np.argwhere(np.isnan(x))[:1]:
        raise ValueError(f'row {row + 1}, column "{names[column]}": {cause}')


def input_names(features: list[Feature]) -> list[str]:
    return [name for feature in features for name in feature.input_names()]


def categories(features: list[Feature]) -> list[tuple[str, int, list[str]]]:
    """As the library takes them: each one's name, first input and values."""
    firsts = np.cumsum([0, *(len(feature.input_names()) for feature in features)])
    return [(f.name, int(firsts[j]), list(f.values)) for j, f in enumerate(features) if f.values]


def features_of(names: list[str], runs: list[tuple[str, int, list[str]]]) -> list[Feature]:
    """From a model's input names and categories."""
    features = [Feature(name) for name in names]
    for name, first, values in reversed(runs):
        features[first : first + len(values) - 1] = [Feature(name, tuple(values))]
    return features


def read_for_fit(x: Any, *, fill: bool) -> tuple[Array, list[Feature]]:
    """The inputs, and the features that they come from, if those have names or are not numbers."""
    if not _is_mixed_frame(x):
        return matrix(x), [Feature(name) for name in column_names(x) or []]
    columns = _columns(x)
    chosen = {name: _choose(column, name, fill) for name, column in columns.items()}
    features = [choice for choice in chosen.values() if isinstance(choice, Feature)]
    left_out = ", ".join(f"{name} ({why})" for name, why in chosen.items() if isinstance(why, str))
    if not features:
        raise ValueError(f"X has no column to use as an input after leaving out {left_out}")
    if left_out:
        warnings.warn(f"Left out {left_out}", stacklevel=4)
    return _expand(columns, features)[0], features


def _match(frame: Any, features: list[Feature], named: bool) -> dict[str, Any]:
    """A frame's columns by the features' names, as on the command line."""
    columns, names = _columns(frame), [feature.name for feature in features]
    if not (named and column_names(frame)) and len(columns) == len(names):
        return dict(zip(names, columns.values(), strict=True))
    missing = [name for name in names if name not in columns]
    if missing:
        raise ValueError(f"X lacks the columns {missing}, which the model needs")
    return columns


def read_for_model(x: Any, features: list[Feature], *, named: bool, rule: str | None) -> Array:
    """The inputs. An array holds them as they are, and so does a frame with all their names.

    The rule is the option `incomplete`, or None if the library will refuse each NaN itself.
    """
    names = input_names(features) if hasattr(x, "columns") or rule not in (None, "fill") else []
    given = column_names(x) if named and hasattr(x, "columns") else None
    if given and given != names and set(names) <= set(given):
        x, given = x[names], names
    if given == names:
        features = [Feature(name) for name in names]
    if hasattr(x, "columns") and (
        _is_mixed_frame(x) or any(f.values for f in features) or given not in (None, names)
    ):
        inputs, blanks = _expand(_match(x, features, named), features)
        blank_names = [feature.name for feature in features]
    else:
        inputs = blanks = matrix(x)
        blank_names = names
    if rule not in (None, "fill") and inputs.shape[1] == len(names):
        _refuse_nan(blanks, blank_names, 'NaN is refused unless incomplete="fill"')
        if rule == "error":
            _refuse_nan(inputs, names, "the category was not seen in training, or too seldom")
    return inputs
