"""simulations.py DATA_FOLDER [PART ...]: surrogates for simulations, beside Gaussian processes.

Errors are test RMSEs over the target's deviation. The folder holds co2/NAME.csv and NAME_test.csv.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from bendfit import BendRegressor
from common import Array, median_seconds, print_table, run_parts, seconds_of
from simulators import OTHERS, STANDARD, Simulator, field
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.preprocessing import StandardScaler
from smt.surrogate_models import GEKPLS, KRG

DATA = Path(sys.argv[1])
Predictor = Callable[[Array], Array]
Fitter = Callable[[Simulator, Array], Predictor]


def ours(simulator: Simulator, x: Array, **options: Any) -> Predictor:
    return BendRegressor(**options).fit(x, simulator(x)).predict


def ours_with_gradients(simulator: Simulator, x: Array) -> Predictor:
    return BendRegressor().fit(x, simulator(x), derivatives=simulator.gradient(x)).predict


def tuned_process(x: Array, y: Array) -> Any:
    """A length for each input, and noise that may vanish; the likelier of two starts."""
    fitted = []
    for length, noise in ((1.0, 1e-2), (3.0, 1e-4)):
        smooth = ConstantKernel(1, (1e-3, 1e6)) * RBF(np.full(x.shape[1], length), (1e-2, 1e4))
        fitted.append(GaussianProcessRegressor(smooth + WhiteKernel(noise, (1e-10, 1))).fit(x, y))
    return max(fitted, key=lambda process: process.log_marginal_likelihood_value_)


def gaussian_process(simulator: Simulator, x: Array) -> Predictor:
    y, scaler = simulator(x), StandardScaler().fit(x)
    process = tuned_process(scaler.transform(x), (y - y.mean()) / y.std())
    return lambda new: np.asarray(y.mean() + y.std() * process.predict(scaler.transform(new)))


def trained(model: Any) -> Predictor:
    model.train()
    return lambda new: np.ravel(model.predict_values(new))


def kriging(simulator: Simulator, x: Array) -> Predictor:
    model = KRG(print_global=False)
    model.set_training_values(x, simulator(x))
    return trained(model)


def gekpls(simulator: Simulator, x: Array) -> Predictor:
    limits = np.array(simulator.box, dtype=float)
    model = GEKPLS(xlimits=limits, n_comp=2, extra_points=x.shape[1], print_global=False)
    model.set_training_values(x, simulator(x))
    for j, column in enumerate(simulator.gradient(x).T):
        model.set_training_derivatives(x, column, j)
    return trained(model)


def relative_rmse(predicted: Array, actual: Array) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2) / np.mean(actual.var(axis=0))))


def measure(fit: Fitter, simulator: Simulator, rows: int, designs: int) -> tuple[float, float]:
    """The median error over the designs, and the longest fit."""
    test_x = simulator.design(4000, 999)
    errors, seconds = [], []
    for seed in range(designs):
        fitted: list[Predictor] = []
        x = simulator.design(rows, seed)
        seconds.append(seconds_of(lambda: fitted.append(fit(simulator, x))))  # noqa: B023
        errors.append(relative_rmse(fitted[0](test_x), simulator(test_x)))
    return float(np.median(errors)), max(seconds)


def compare(
    title: str,
    cases: dict[str, Simulator],
    sizes: tuple[int, ...],
    fitters: dict[str, Fitter],
    designs: int = 3,
) -> None:
    """The first fitter is held against the second."""
    table: list[dict[str, object]] = []
    ratios = []
    for name, simulator in cases.items():
        for rows in sizes:
            found = {who: measure(fit, simulator, rows, designs) for who, fit in fitters.items()}
            errors = {who: error for who, (error, _) in found.items()}
            seconds = {f"{who}, s": longest for who, (_, longest) in found.items()}
            own, other, *_ = errors.values()
            ratios.append(own / other)
            table.append({"function": name, "rows": rows, **errors, "ratio": ratios[-1], **seconds})
    table.append({"function": "geometric mean", "ratio": float(np.exp(np.log(ratios).mean()))})
    print_table(title, table)


def few() -> None:
    fitters: dict[str, Fitter] = {"bendfit": ours, "scikit-learn": gaussian_process}
    compare("Few rows", STANDARD, (50, 100, 300), fitters)
    # SMT is slow, so it gets one design, and not the most rows.
    compare("Beside SMT", STANDARD, (50, 100), {"bendfit": ours, "kriging": kriging}, designs=1)


def others() -> None:
    fitters: dict[str, Fitter] = {"bendfit": ours, "scikit-learn": gaussian_process}
    compare("Few rows of other functions", OTHERS, (50, 100, 300), fitters)


def gradients() -> None:
    compare("With gradients", STANDARD, (50,), {"bendfit": ours_with_gradients, "GEKPLS": gekpls})


def many() -> None:
    table = []
    for name, effort in (("piston", 1), ("OTL", 1), ("piston", 10)):
        error, seconds = measure(partial(ours, effort=effort), STANDARD[name], 20000, 1)
        table.append({"function": name, "effort": effort, "error": error, "seconds": seconds})
    print_table("20,000 rows", table)


def within() -> None:
    table = []
    for name, bound in (("gas", "0.01%"), ("critical", "0.05%")):
        train, test = (
            np.loadtxt(DATA / f"co2/{name}{end}.csv", delimiter=",", skiprows=1)
            for end in ("", "_test")
        )
        for seed in range(1, 6):
            model = BendRegressor(max_error=bound, seed=seed)
            seconds = seconds_of(partial(model.fit, train[:, :-1], train[:, -1]))
            worst = np.abs(model.predict(test[:, :-1]) / test[:, -1] - 1).max()
            sizes = {key: model.report_[key] for key in ("parameters", "multiply_adds")}
            case = {"table": name, "bound": bound, "seed": seed}
            table.append({**case, **sizes, "worst test error": f"{worst:.4%}", "seconds": seconds})
    print_table("The smallest network within a bound", table)


def components_and_process(x: Array, y: Array) -> Any:
    """One kernel for 24 components, tuned on 300 rows and solved on all."""
    components = PCA(24, random_state=0)
    tuned = tuned_process(x[:300], components.fit_transform(y)[:300])
    process = GaussianProcessRegressor(tuned.kernel_, optimizer=None)
    model = TransformedTargetRegressor(process, transformer=components, check_inverse=False)
    return model.fit(x, y)


def outputs() -> None:
    x, test_x = np.random.default_rng(0).random((2, 3000, 4))
    y = field(x, 500)
    fitters: dict[str, Callable[[Array, Array], Any]] = {
        "bendfit": BendRegressor().fit,
        "components and a process": components_and_process,
    }
    table = []
    for name, fit in fitters.items():
        model = fit(x, y)
        row: dict[str, object] = {"model": name}
        row["error"] = relative_rmse(model.predict(test_x), field(test_x, 500))
        row["seconds"] = median_seconds(partial(fit, x, y))
        if isinstance(model, BendRegressor):
            with tempfile.NamedTemporaryFile() as file:
                model.save(file.name)
                row["file, MB"] = Path(file.name).stat().st_size / 1e6
        table.append(row)
    print_table("500 outputs of 4 inputs, from 3,000 rows", table)


if __name__ == "__main__":
    parts = (few, others, gradients, many, within, outputs)
    run_parts({part.__name__: part for part in parts}, sys.argv[2:])
