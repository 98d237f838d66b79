"""features.py [PART ...]: each feature through each interface, beside the obvious alternative."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from bendfit import BendRegressor
from common import (
    Array,
    current_openblas,
    folder,
    json_of,
    median_seconds,
    output_of,
    print_table,
    run_parts,
    seconds_of,
)
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

HERE = Path(__file__).resolve().parent
Work = Callable[[], object]


def table(rows: int, inputs: int = 11, outputs: int = 1) -> tuple[Array, Array]:
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, inputs))
    y = np.sin(x[:, :outputs]) * x[:, -1:] + random.normal(0, 0.1, (rows, outputs))
    return x, y[:, 0] if outputs == 1 else y


def csv_file(name: str, x: Array, y: Array, digits: int = 7) -> str:
    header = ",".join(f"c{j}" for j in range(x.shape[1] + 1))
    np.savetxt(name, np.c_[x, y], fmt=f"%.{digits}g", delimiter=",", header=header, comments="")
    return name


def command(*words: object) -> list[str]:
    return [str(word) for word in (folder("BENDFIT_BUILD") / "src/programs/cli/bendfit", *words)]


def program(*words: object) -> Work:
    environment = {**os.environ, **current_openblas()}
    quiet = subprocess.DEVNULL
    return partial(
        subprocess.run, command(*words), env=environment, stdout=quiet, stderr=quiet, check=True
    )


def megabytes(*words: object) -> float:
    """GNU time starts small, so the peak that it reports is the program's own."""
    output_of(["/usr/bin/time", "-f", "%M", "-o", "peak", *command(*words)], current_openblas())
    return int(Path("peak").read_text()) / 1000


def versus(
    case: str, ours: Work, alternative: str = "", theirs: Work | None = None
) -> dict[str, object]:
    own = median_seconds(ours, 0.5)
    row: dict[str, object] = {"case": case, "ms": 1000 * own, "alternative": alternative}
    if theirs:
        other = median_seconds(theirs, 0.5)
        row |= {"its ms": 1000 * other, "ratio": other / own}
    return row


def their_network(hidden: tuple[int, ...], solver: str, epochs: int) -> Any:
    return MLPRegressor(
        hidden_layer_sizes=hidden,
        activation="tanh",
        solver=solver,
        batch_size=100,
        max_iter=epochs,
        n_iter_no_change=epochs,
        tol=0,
    )


def fits() -> None:
    rows = []
    for count, units in ((3000, 45), (30000, 45), (3000, 450)):
        x, y = table(count)
        for solver, hidden, targets in (
            ("sgd", (units,), y),
            ("adam", (units,), y),
            ("lbfgs", (units,), y),
            ("adam", (units, 21), y),
            ("adam", (units,), table(count, outputs=10)[1]),
        ):
            batch = None if solver == "lbfgs" else 100
            ours = BendRegressor(solver=solver, hidden=hidden, epochs=20, batch_size=batch)
            theirs = their_network(hidden, solver, 20)
            shape = "-".join(map(str, (11, *hidden, targets[0].size)))
            case = f"20 epochs of {solver}, {shape}, {count} rows"
            rows.append(
                versus(
                    case,
                    partial(ours.fit, x, targets),
                    "MLPRegressor",
                    partial(theirs.fit, x, targets),
                )
            )
        lm = BendRegressor(solver="lm", hidden=units, epochs=5)
        rows.append(versus(f"5 steps of lm, 11-{units}-1, {count} rows", partial(lm.fit, x, y)))
    cubic = make_pipeline(PolynomialFeatures(3), LinearRegression())
    for basis, theirs, sizes in (
        ("poly:1", LinearRegression(), ((1000, 11), (1_000_000, 11), (20000, 500))),
        ("poly:3", cubic, ((3000, 11), (30000, 11))),
    ):
        for size in sizes:
            data, ours = table(*size), BendRegressor(model="linear", basis=basis)
            case = f"linear, {basis}, {size[0]} x {size[1]}"
            rows.append(
                versus(
                    case, partial(ours.fit, *data), "LinearRegression", partial(theirs.fit, *data)
                )
            )
    for count in (300, 3000, 12000):
        data, ours = table(count), BendRegressor(model="kernel", bandwidth=3, l2=1e-4)
        theirs = KernelRidge(kernel="rbf", gamma=1 / 18, alpha=1e-4 * count)
        rows.append(
            versus(
                f"kernel, {count} rows",
                partial(ours.fit, *data),
                "KernelRidge",
                partial(theirs.fit, *data),
            )
        )
    print_table("Fits, from Python", rows)


def uses() -> None:
    rows = []
    x, y = table(100_000)
    for name, options in (
        ("11-45-1", {"solver": "adam", "hidden": 45, "epochs": 1}),
        ("11-450-1", {"solver": "adam", "hidden": 450, "epochs": 1}),
        ("11-45-21-1", {"solver": "adam", "hidden": "45x21", "epochs": 1}),
        ("poly:2", {"model": "linear", "basis": "poly:2"}),
        ("kernel, 400 centres", {"model": "kernel"}),
    ):
        model = BendRegressor(validation=0.2).set_params(**options).fit(x[:500], y[:500])
        seconds = [
            median_seconds(partial(use, x), 0.4)
            for use in (model.predict, model.jacobian, model.interval)
        ]
        ratios = {
            "Jacobian, in predictions": seconds[1] / seconds[0],
            "interval": seconds[2] / seconds[0],
        }
        rows.append({"model": name, "predict, ms": 1000 * seconds[0], **ratios})
    print_table("100,000 rows, from Python", rows)


def interfaces() -> None:
    library, root = folder("BENDFIT_BUILD") / "src", HERE.parent.parent
    flags = [
        "-O2",
        "-fopenmp",
        f"-I{root}/include",
        f"-L{library}",
        f"-Wl,-rpath,{library}",
        "-lbendfit",
        "-lm",
    ]
    module = root / "src/bindings/fortran/bendfit.f90"
    output_of(["ninja", "-C", library.parent], {})
    output_of(["cc", HERE / "from_c.c", "-o", "from_c", *flags], {})
    output_of(["gfortran", module, HERE / "from_fortran.f90", "-o", "from_fortran", *flags], {})
    x, y = table(200_000, 8)
    x = np.asfortranarray(x)
    np.c_[x, y].T.tofile("table")
    ours, theirs = (
        BendRegressor(solver="adam", epochs=20, threads=1),
        their_network((50,), "adam", 1).fit(x, y),
    )
    row = np.ascontiguousarray(x[:1])

    def from_python() -> list[float]:
        batch = [
            min(seconds_of(work) for _ in range(5))
            for work in (partial(ours.fit, x, y), partial(ours.predict, x))
        ]
        return [*batch, median_seconds(partial(ours.predict, row), 0.3)]

    ways: dict[str, Callable[[], list[float]]] = {
        "C": partial(json_of, ["./from_c", "table", len(x)], current_openblas()),
        "Fortran": partial(json_of, ["./from_fortran", "table", len(x)], current_openblas()),
        "Python": from_python,
    }
    rounds = np.min([[way() for way in ways.values()] for _ in range(3)], axis=0) * [1e3, 1e3, 1e9]
    keys = ("fit, ms", "predict, ms", "one row, ns")
    rows = [
        {"from": name, **dict(zip(keys, times, strict=True))}
        for name, times in zip(ways, rounds, strict=True)
    ]
    rows.append(
        {"from": "scikit-learn", keys[2]: 1e9 * median_seconds(partial(theirs.predict, row))}
    )
    print_table(
        "8-50-1 on 200,000 rows, 20 epochs of adam, one thread; the best of interleaved runs", rows
    )


def files() -> None:
    rows = []
    BendRegressor(solver="adam", hidden=45, epochs=1).fit(*table(100)).save("m.json")
    theirs = their_network((45,), "adam", 1).fit(*table(100))
    Path("m.pickle").write_bytes(pickle.dumps(theirs))
    script = [
        sys.executable,
        "-c",
        "import pickle; pickle.load(open('m.pickle', 'rb')).predict([[0] * 11])",
    ]
    one = csv_file("one.csv", *table(1))
    rows.append(
        versus(
            "start, and predict one row",
            program("predict", "m.json", one),
            "Python",
            partial(output_of, script, {}),
        )
    )
    for digits in (7, 17):
        name = csv_file("big.csv", *table(1_000_000), digits)
        load = partial(np.loadtxt, name, delimiter=",", skiprows=1)
        case = f"eval: a million rows of 12 numbers with {digits} digits; the matrix is 96 MB"
        rows.append(versus(case, program("eval", "m.json", name), "loadtxt alone", load))
        rows[-1]["peak MB"] = megabytes("eval", "m.json", name)

    def their_predict() -> None:
        np.savetxt("out.csv", theirs.predict(load()[:, :-1]))

    rows.append(
        versus(
            "predict: the same",
            program("predict", "m.json", name),
            "loadtxt, predict, savetxt",
            their_predict,
        )
    )
    rows[-1]["peak MB"] = megabytes("predict", "m.json", name, "-o", "out.csv")
    for units in (4000, 40000):
        model = BendRegressor(solver="sgd", hidden=units, epochs=0).fit(*table(100))
        model.save("wide.json")
        content = json.loads(Path("wide.json").read_text())
        dump = partial(lambda c: Path("other.json").write_text(json.dumps(c)), content)
        rows.append(
            versus(f"save 11-{units}-1", partial(model.save, "wide.json"), "json.dumps", dump)
        )
        read = partial(lambda name: json.loads(Path(name).read_text()), "wide.json")
        rows.append(
            versus(
                f"load 11-{units}-1", partial(BendRegressor.load, "wide.json"), "json.loads", read
            )
        )
    rows += [
        versus(f"export 11-{units}-1 to {to}", program("export", "wide.json", "--to", to))
        for to in ("c", "fortran", "onnx")
    ]
    print_table("Files", rows)


def studies() -> None:
    rows = []
    for count in (1000, 10000):
        x, y = table(count)
        name = csv_file("t.csv", x, y)
        search = GridSearchCV(
            their_network((1,), "lbfgs", 100), {"hidden_layer_sizes": [3, 10, 30]}, n_jobs=2
        )
        ours = program("sweep", name, "--hidden", "3,10,30", "--epochs", 100)
        rows.append(
            versus(
                f"sweep of 3 widths, {count} rows", ours, "GridSearchCV", partial(search.fit, x, y)
            )
        )
        rows.append(versus(f"compare, {count} rows", program("compare", name)))
    t = np.linspace(0, 100, 1_000_000)
    name = csv_file("curve.csv", t[:, None], np.sin(t) * np.exp(-t / 50), 10)
    program("curve", name, "--segments", 1, "-o", "line.json")()
    read = program("eval", "line.json", name)
    rows.append(
        versus(
            "curve: a million samples, within 1e-4",
            program("curve", name, "--max-error", 1e-4),
            "eval, which reads them",
            read,
        )
    )
    rows.append(
        versus(
            "the same, with a picture",
            program("curve", name, "--max-error", 1e-4, "--plot", "p.svg"),
        )
    )
    rows.append(versus("the same, with 50 segments", program("curve", name, "--segments", 50)))
    print_table("Studies, on the command line", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        run_parts(
            {part.__name__: part for part in (fits, uses, interfaces, files, studies)}, sys.argv[1:]
        )
