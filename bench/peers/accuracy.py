"""accuracy.py DATA_FOLDER [PART ...]: the default fit's error and time, beside scikit-learn's.

The folder holds uci/NAME.csv with NAME.splits, and nist/Rat42.csv.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import draws
import numpy as np
from bendfit import BendRegressor
from common import Array, median_seconds, print_table, run_parts, seconds_of
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DATA = Path(sys.argv[1])
SETS = ("concrete", "kin8nm", "naval", "power", "wine-red", "yacht")
Split = tuple[Array, Array, Array, Array]
Function = Callable[[Array], Array]


def splits(name: str) -> Iterator[Split]:
    table = np.loadtxt(DATA / f"uci/{name}.csv", delimiter=",", skiprows=1)
    for line in (DATA / f"uci/{name}.splits").read_text().splitlines():
        held_out = np.array(line.replace(",", " ").split(), dtype=int)
        train, test = np.delete(table, held_out, axis=0), table[held_out]
        yield train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def rmse(model: Any, x: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def scaled(model: Any) -> Any:
    inner = make_pipeline(StandardScaler(), model)
    return TransformedTargetRegressor(inner, transformer=StandardScaler())


def their_network() -> Any:
    return MLPRegressor(
        hidden_layer_sizes=(50,),
        activation="tanh",
        solver="lbfgs",
        max_iter=1000,
        alpha=0.01,
        random_state=0,
    )


def uci() -> None:
    rows = []
    for name in SETS:
        errors, seconds = [], []
        covered: list[bool] = []
        for x, y, test_x, test_y in splits(name):
            model = BendRegressor()
            seconds.append(seconds_of(partial(model.fit, x, y)))
            errors.append(rmse(model, test_x, test_y))
            lower, upper = model.interval(test_x, 0.95)
            covered.extend((lower <= test_y) & (test_y <= upper))
        search = GridSearchCV(their_network(), {"alpha": [0.001, 0.01, 0.3, 10]}, cv=5, n_jobs=2)
        x, y, _, _ = next(splits(name))
        theirs = min(
            seconds_of(partial(scaled(search).fit, x, y)) for _ in range(1 + (len(x) < 5000))
        )
        rows.append(
            {
                "set": name,
                "test RMSE": f"{np.mean(errors):.4g}",
                "standard error": f"{np.std(errors, ddof=1) / len(errors) ** 0.5:.2g}",
                "95% interval covers": f"{np.mean(covered):.1%}",
                "seconds": float(np.mean(seconds)),
                "slowest": max(seconds),
                "scikit-learn search": theirs,
            }
        )
        print(rows[-1], file=sys.stderr)
    print_table("No options, over all splits", rows)


def lbfgs() -> None:
    """The fewest steps, from a list, that reach their test error with the same penalty."""
    rows = []
    for name in ("kin8nm", "naval", "power"):
        x, y, test_x, test_y = next(splits(name))
        theirs = scaled(their_network())
        seconds = seconds_of(partial(theirs.fit, x, y))
        goal = rmse(theirs, test_x, test_y)
        for steps in (100 * 2 ** (np.arange(60) / 10)).astype(int):
            ours = BendRegressor(solver="lbfgs", hidden=50, l2=0.01 / len(x), epochs=steps)
            if rmse(ours.fit(x, y), test_x, test_y) <= goal:
                break
        own = median_seconds(partial(ours.fit, x, y))
        rows.append(
            {
                "set": name,
                "their RMSE": goal,
                "their seconds": seconds,
                "our RMSE": rmse(ours, test_x, test_y),
                "steps": steps,
                "seconds": own,
                "sooner": seconds / own,
            }
        )
    print_table("L-BFGS with 50 tanh units, on the first split", rows)


def made_up(rows: int, inputs: int, f: Function, noise: float, seed: int) -> Split:
    random = np.random.default_rng(seed)
    x, test_x = random.uniform(-1, 1, (rows, inputs)), random.uniform(-1, 1, (2000, inputs))
    return x, f(x.T) + random.normal(0, noise, rows), test_x, f(test_x.T)


CASES: dict[str, tuple[int, int, Function, float]] = {
    "sin 4.5x": (400, 1, lambda x: np.sin(4.5 * x[0]), 0),
    "1 / (1 + 25x^2)": (400, 1, lambda x: 1 / (1 + 25 * x[0] ** 2), 0),
    "sin 3x cos 2y": (4000, 2, lambda x: np.sin(3 * x[0]) * np.cos(2 * x[1]), 0),
    "1 / (1 + 2x^2 + 2y^2)": (4000, 2, lambda x: 1 / (1 + 2 * x[0] ** 2 + 2 * x[1] ** 2), 0),
    "sin 4.5x, noisy": (20, 1, lambda x: np.sin(4.5 * x[0]), 0.2),
    "pure noise": (300, 5, lambda x: 0 * x[0], 1),
    "a step": (300, 1, lambda x: np.heaviside(x[0] - 0.2, 0), 0),
    "sin 3a + bc": (1000, 200, lambda x: np.sin(3 * x[0]) + x[1] * x[2], 0.1),
    "sin 3ab + cd": (1000000, 6, lambda x: np.sin(3 * x[0] * x[1]) + x[2] * x[3], 0.1),
}


def functions() -> None:
    rows = []
    for name, (count, inputs, f, noise) in CASES.items():
        errors = []
        for seed in range(1 if count > 10000 else 3 if count >= 1000 else 15):
            x, y, test_x, test_y = made_up(count, inputs, f, noise, seed)
            model = BendRegressor()
            seconds = seconds_of(partial(model.fit, x, y))
            errors.append(rmse(model, test_x, test_y) / (test_y.std() or noise))
        row = {
            "function": name,
            "rows": count,
            "inputs": inputs,
            "noise": noise,
            "draws": len(errors),
        }
        rows.append(
            {**row, "median": float(np.median(errors)), "worst": max(errors), "seconds": seconds}
        )
    print_table("No options: RMSE against the true function, over its deviation", rows)


def between() -> None:
    """Grids, clusters, holes and uneven samples, scored between their rows."""
    results: dict[str, list[tuple[float, float, float]]] = {"all": []}
    for seed in range(1000, 1500):
        problem = draws.draw(seed)
        result = (*draws.own_error_and_coverage(problem), draws.peer_error(problem))
        for kind in ("all", problem.design, "noisy" if problem.noise else "exact"):
            results.setdefault(kind, []).append(result)
    rows = []
    for kind, listed in results.items():
        errors, coverages, peers = np.transpose(listed)
        close = np.array(list(map(draws.close_enough, errors, peers)))
        rows.append(
            {
                "draws": f"{len(listed)}, {kind}",
                "worst error": errors.max(),
                "over the peer's": np.exp(np.log(errors / peers).mean()),
                "close to the peer": f"{close.mean():.1%}",
                "covered": f"{np.mean(coverages >= 0.85):.1%}",
                "both": f"{np.mean(close & (coverages >= 0.85)):.1%}",
            }
        )
    print_table("No options: RMSE between the rows, over the target's deviation", rows)


def rat42() -> None:
    table = np.loadtxt(DATA / "nist/Rat42.csv", delimiter=",", skiprows=1)
    rows = []
    for solver in ("auto", "lm", "lbfgs"):
        model = BendRegressor(hidden=1, activation="sigmoid", solver=solver)
        error = rmse(model.fit(table[:, :1], table[:, 1]), table[:, :1], table[:, 1])
        rows.append({"solver": solver, "sum of squares": f"{len(table) * error**2:.4f}"})
    print_table("One sigmoid on Rat42, whose certified sum of squares is 8.0565", rows)


def kernel() -> None:
    """They search 49 pairs of a bandwidth and a ridge, round the best."""
    x, y, test_x, test_y = next(splits("concrete"))
    bandwidths = x.shape[1] ** 0.5 * 2.0 ** np.arange(-3, 4)
    grid = {"gamma": 0.5 / bandwidths**2, "alpha": 10.0 ** np.arange(-6, 1)}
    folds = KFold(5, shuffle=True, random_state=0)
    models = {
        "bendfit": BendRegressor(model="kernel"),
        "GridSearchCV": scaled(GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=folds, n_jobs=2)),
    }
    rows = []
    for name, model in models.items():
        seconds = median_seconds(partial(model.fit, x, y))
        rows.append(
            {"tuned by": name, "seconds": seconds, "test RMSE": rmse(model, test_x, test_y)}
        )
    print_table("Kernel ridge regression on the first split of concrete", rows)


if __name__ == "__main__":
    run_parts(
        {part.__name__: part for part in (uci, lbfgs, functions, between, rat42, kernel)},
        sys.argv[2:],
    )
