from typing import Any, overload

from numpy.typing import NDArray

version: str

def fit(
    options: dict[str, str],
    x: NDArray[Any],
    y: NDArray[Any],
    weights: NDArray[Any] | None,
    groups: NDArray[Any] | None,
    input_names: list[str] | None,
    output_names: list[str] | None,
    derivatives: NDArray[Any] | None,
    derivative_names: list[str] | None,
    class_names: list[str] | None,
    categories: list[tuple[str, int, list[str]]],
    /,
) -> object: ...
def predict(
    model: object,
    options: dict[str, str],
    x: NDArray[Any],
    y: NDArray[Any],
    jacobian_or_lower: NDArray[Any] | None = None,
    upper: NDArray[Any] | None = None,
    level: float = 0,
    /,
) -> None: ...
def hessian(model: object, x: NDArray[Any], out: NDArray[Any], /) -> None: ...
def explain(
    model: object, options: dict[str, str], x: NDArray[Any], weights: NDArray[Any] | None, /
) -> list[tuple[str, float, float, list[str], bytes, bytes, bytes]]: ...
def columns(model: object, /) -> tuple[int, list[tuple[str, float, float]]]: ...
def categories(model: object, /) -> list[tuple[str, int, list[str]]]: ...
def incomplete(model: object, /) -> str | None: ...
def report(model: object, /) -> dict[str, float | str]: ...
@overload
def save(model: object, /) -> bytes: ...
@overload
def save(model: object, path: bytes, /) -> None: ...
def load(source: bytes, is_path: bool, /) -> object: ...
