"""exports.py [MODEL ...]: exported C and Fortran beside the library."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import current_openblas, folder, json_of, output_of, print_table

HERE = Path(__file__).resolve().parent
TIMED_ROWS = 2000  # as in exported.c
USES = ("one row", "many rows", "Jacobian")
COMPILERS = {"gcc": ["m.c"], "clang": ["m.c"], "gfortran": ["m.f90", str(HERE / "exported.f90")]}


class Case(NamedTuple):
    inputs: int
    outputs: int
    flags: str
    rows: int = 300


def network(shape: str, activation: str, members: int = 1, bends: int = 0) -> tuple[str, Case]:
    inputs, *hidden, outputs = shape.split("-")
    flags = f"--solver adam --epochs 1 --hidden {'x'.join(hidden)} --activation {activation}"
    name = f"{members} x {shape}" if members > 1 else shape
    if bends:
        activation, flags = f"{activation}, {bends} knots", f"{flags} --bends {bends}"
    return f"{name} {activation}", Case(int(inputs), int(outputs), f"{flags} --members {members}")


CASES = dict(
    [
        network("2-8-1", "tanh"),
        network("8-50-1", "sigmoid"),
        network("3-12-12-12-1", "tanh"),
        network("11-45-21-3", "softplus"),
        network("8-1600-1", "tanh"),
        network("20-200-200-10", "relu"),
        network("4-64-100", "tanh"),
        network("8-24-12-1", "tanh", members=5),
        network("8-64-64-1", "relu", members=8, bends=32),
        network("100-64-64-1", "relu", members=8, bends=32),
        ("kernel 2-50-1", Case(2, 1, "--model kernel --l2 1e-6", 50)),
        ("kernel 8-4096-1", Case(8, 1, "--model kernel --bandwidth 2 --l2 1e-6", 4096)),
        ("kernel 4-1000-24", Case(4, 24, "--model kernel --bandwidth 1 --l2 1e-6", 1000)),
        ("kernel 3-300-200, components", Case(3, 200, "--model kernel")),
        ("linear 11-1", Case(11, 1, "--model linear")),
        ("poly:3 11-1", Case(11, 1, "--model linear --basis poly:3", 1000)),
    ]
)


def compilers() -> list[str]:
    return [name for name in COMPILERS if shutil.which(name)]


def run_bendfit(*words: object) -> None:
    output_of([folder("BENDFIT_BUILD") / "src/programs/cli/bendfit", *words], {})


def compile_timer() -> None:
    library = folder("BENDFIT_BUILD") / "src"
    output_of(["ninja", "-C", library.parent], {})
    flags = ["-O2", "-fopenmp", f"-I{HERE}/../../include", f"-L{library}", f"-Wl,-rpath,{library}"]
    output_of(["cc", HERE / "exported.c", "-o", "exported", *flags, "-lbendfit", "-ldl", "-lm"], {})


def fit(case: Case) -> None:
    random = np.random.default_rng(1)
    x = random.uniform(size=(case.rows, case.inputs))
    y = np.sin(x @ random.normal(size=(case.inputs, case.outputs)))
    np.save("data.npy", np.c_[x, y])
    random.uniform(size=(TIMED_ROWS, case.inputs)).tofile("table")
    targets = f"{case.inputs + 1}-{case.inputs + case.outputs}"
    run_bendfit("fit", "data.npy", "--target", targets, "-o", "m.json", *case.flags.split())


def compile_exports() -> None:
    run_bendfit("export", "m.json", "-o", "m.c")
    run_bendfit("export", "m.json", "-o", "m.f90")
    flags = ["-O3", "-march=native", "-shared", "-fPIC"]
    for name in compilers():
        output_of([name, *flags, *COMPILERS[name], "-o", f"{name}.so", "-lm"], {})


def measure() -> dict[str, str]:
    exports = [f"./{name}.so" for name in compilers()]
    library, *others = json_of(["./exported", "m.json", "table", *exports], current_openblas())
    row = {}
    for i, use in enumerate(USES):
        row[f"{use}, ns"] = f"{1e9 * library[i]:.1f}"
        row[f"{use}, ratios"] = " / ".join(f"{times[i] / library[i]:.2f}" for times in others)
    return row


def main(wanted: list[str]) -> None:
    for name in set(wanted) - CASES.keys():
        sys.exit(f"there is no model {name}; there are {', '.join(CASES)}")
    compile_timer()
    rows = []
    for name in wanted or CASES:
        fit(CASES[name])
        compile_exports()
        rows.append({"model": name, **measure()})
    print_table(f"The library's time a row, and over it that of {' / '.join(compilers())}", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(sys.argv[1:])
