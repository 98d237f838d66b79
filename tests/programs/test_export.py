"""Every family and activation, in every format, against `predict`."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

NETWORK = "--solver adam --epochs 30 --learning-rate 0.05"
MODELS = [
    *(
        f"{NETWORK} --hidden 7 --activation {a}"
        for a in ("sigmoid", "hard-sigmoid", "tanh", "identity")
    ),
    f"{NETWORK} --hidden 6x5x4 --activation softplus --log a,z",
    f"{NETWORK} --hidden 900 --activation relu",
    "--model linear",
    "--model linear --basis poly:4 --log b,y",
    "--model linear --basis poly:2 --no-intercept",
    "--model linear --basis fourier:3",
    "--model linear --basis gauss:4 --l2 1e-6",
    "--model linear --basis gauss:1",
    "--model kernel --bandwidth 1 --l2 1e-4 --log z",
    "--model kernel --l2 1e-5",
    f"{NETWORK} --hidden 5x3 --members 3",
    "a mixed committee",
]

C_DRIVER = """
#include <stdio.h>
void first_predict(const double *, double *, double *);
void second_predict(const double *, double *, double *);
int first_outside(const double *);
int main(void) {
    double x[3], y[8];
    while (scanf("%lf,%lf,%lf", x, x + 1, x + 2) == 3) {
        first_predict(x, y, y + 2);
        second_predict(x, y, NULL);
        for (int i = 0; i < 8; i++) printf("%.17g ", y[i]);
        printf("%d\\n", first_outside(x));
    }
}
"""

FORTRAN_DRIVER = """
use first_mod
use second_mod
double precision :: x(first_inputs), y(first_outputs), slopes(2, 3)
do
  read (*, *, end=9) x
  call first_predict(x, y, slopes)
  call second_predict(x, y)
  print '(8es26.17e3, i2)', y, transpose(slopes), merge(1, 0, first_outside(x))
end do
9 end
"""

COMPILERS = {
    "c": (
        C_DRIVER,
        "cc -std=c99 -O2 -Wall -Wextra -Wshadow -Wmissing-prototypes -pedantic -Werror",
    ),
    "f90": (FORTRAN_DRIVER, "gfortran -std=f2008 -O2 -Wall -Wextra -pedantic -Werror"),
}


def fit(bendfit, flags):
    bendfit("fit", "data.csv", "--target", "y,z", "-o", "m.json", *flags.split())
    return json.loads(Path("m.json").read_text())


def write_mixed_committee(bendfit):
    """Of each family, as the file format describes; it must predict their weighted sum."""
    ways = (
        f"{NETWORK} --hidden 4x3",
        f"{NETWORK} --hidden 5 --activation relu",
        "--model linear",
        "--model kernel --bandwidth 1 --l2 1e-4",
    )
    members, parameters, total = [], [], 0
    for share, flags in zip((0.1, 0.2, 0.3, 0.4), ways, strict=True):
        model = fit(bendfit, flags)
        members.append({"share": share, "family": model["family"], "shape": model["shape"]})
        parameters += model["parameters"]
        total += share * bendfit.numbers("predict", "m.json", "data.csv", "--jacobian")
    model.update(family="committee", shape={"members": members}, parameters=parameters)
    Path("m.json").write_text(json.dumps(model))
    assert close(bendfit.numbers("predict", "m.json", "data.csv", "--jacobian"), total)


@pytest.fixture(params=MODELS)
def expected(request, bendfit, write):
    """Writes m.json and x.csv, whose last row lies outside; gives x, and y with its slopes."""
    x = np.random.default_rng(1).uniform(1, 2, (80, 3)) + [0, 0, 1e6]
    y = np.c_[3 + np.sin(x[:, 0] * x[:, 1]), x[:, 0] * (x[:, 2] - 1e6)]
    write("data.csv", "a,b,c,y,z", np.c_[x, y])
    if request.param.startswith("--"):
        fit(bendfit, request.param)
    else:
        write_mixed_committee(bendfit)
    x[-1, 0] = 2.2
    return x, bendfit.numbers("predict", "m.json", write("x.csv", "", x), "--jacobian")


def close(found, wanted):
    """Rounding grows with the sizes of the weights that are summed."""
    sizes = np.abs(json.loads(Path("m.json").read_text())["parameters"]).sum()
    return found == pytest.approx(wanted, rel=1e-12, abs=1e-13 * max(sizes, 10))


@pytest.mark.parametrize("suffix", COMPILERS)
def test_two_exports_link_and_agree(bendfit, shell, expected, tmp_path, suffix):
    driver, compiler = COMPILERS[suffix]
    bendfit("export", "m.json", "-o", f"first.{suffix}")
    bendfit("export", "m.json", "-o", f"other.{suffix}", "--name", "second")
    (tmp_path / f"main.{suffix}").write_text(driver)
    shell(f"{compiler} first.{suffix} other.{suffix} main.{suffix} -lm")
    found = np.array([line.split() for line in shell("./a.out < x.csv").splitlines()], dtype=float)
    assert close(found[:, :8], expected[1])
    assert found[:, 8].tolist() == [0] * 79 + [1]


@pytest.mark.parametrize("name", ["MEMBER_of_MODEL", "member1", "tanh", "n" * 40])
def test_any_name_compiles(bendfit, shell, table, name):
    bendfit("fit", "data.csv", "-o", "m.json", *NETWORK.split(), "--activation", "tanh")
    for suffix, (_, compiler) in COMPILERS.items():
        bendfit("export", "m.json", "-o", f"m.{suffix}", "--name", name)
        assert f"{name}_predict(" in Path(f"m.{suffix}").read_text()
        shell(f"{compiler} -c m.{suffix}")


def test_onnx(bendfit, expected):
    bendfit("export", "m.json", "--to", "onnx", "-o", "m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    (found,) = onnxruntime.InferenceSession("m.onnx").run(None, {"x": expected[0]})
    assert close(found, expected[1][:, :2])
