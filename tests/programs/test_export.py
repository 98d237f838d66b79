"""Every family and activation, in every format, against `predict`."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

ROWS = 83  # more than a block, and a multiple of neither a tile nor a strip
NETWORK = "--solver adam --epochs 30 --learning-rate 0.05"
KERNEL = "--model kernel --bandwidth 1 --l2 1e-4"

# Inputs, outputs, and flags. The columns are x1, x2, ... and y1, y2, ...
MODELS = [
    (3, 2, f"{NETWORK} --hidden 7 --activation sigmoid"),
    (3, 2, f"{NETWORK} --hidden 8 --activation hard-sigmoid"),
    (1, 1, f"{NETWORK} --hidden 1 --activation tanh"),
    (3, 2, f"{NETWORK} --hidden 7 --activation identity"),
    (3, 2, f"{NETWORK} --hidden 6x5x4 --activation softplus --log x1,y2"),
    (3, 2, f"{NETWORK} --hidden 900 --activation relu"),
    (9, 11, f"{NETWORK} --hidden 17x300 --activation tanh"),
    (3, 2, f"{NETWORK} --hidden 5x3 --members 3"),
    (1, 1, f"{NETWORK} --bends 1 --hidden 300 --activation tanh"),
    (9, 6, f"{NETWORK} --bends 32 --hidden 9x8 --activation relu --log x2,y1"),
    (3, 2, "one switch"),
    (3, 1, "all switches"),
    (9, 5, "--model linear"),
    (3, 2, "--model linear --basis poly:4 --log x2,y1"),
    (9, 1, "--model linear --basis poly:4 --no-intercept --l2 1e-3"),
    (3, 2, "--model linear --basis fourier:3"),
    (3, 2, "--model linear --basis gauss:4 --l2 1e-6"),
    (1, 1, "--model linear --basis gauss:1"),
    (3, 6, f"{KERNEL} --log y2"),
    (3, 2, "--model kernel --l2 1e-5"),
    (1, 1, "--model kernel --l2 1e-5"),
    (3, 40, "components"),
    (3, 2, "committee"),
    (3, 2, "floor"),
    (3, 2, f"{NETWORK} --hidden 7 --log x2 --incomplete fill"),
    (3, 2, f"{KERNEL} --incomplete fill"),
    (1, 1, "--model linear --incomplete fill"),
]

# Each prints, for each row, y and its Jacobian from a call for that row and from one for all rows;
# then y alone in both ways; then whether the row is outside.
C_DRIVER = """
#include <stdio.h>
enum {{ rows = {rows}, ni = {inputs}, no = {outputs} }};
void m_predict(const double *x, double *y, double *jacobian);
void m_predict_rows(size_t rows, const double *x, double *y, double *jacobian);
int m_outside(const double *x);
static double x[rows * ni], y[4][rows * no], slopes[2][rows * no * ni];
static void print(const double *values, int count) {{
    for (int i = 0; i < count; i++) printf("%.17g ", values[i]);
}}
int main(void) {{
    for (int i = 0; i < rows * ni; i++) if (scanf("%lf,", x + i) != 1) return 1;
    m_predict_rows(0, NULL, NULL, NULL);
    m_predict_rows(rows, x, y[1], slopes[1]);
    m_predict_rows(rows, x, y[3], NULL);
    for (int r = 0; r < rows; r++) {{
        m_predict(x + r * ni, y[0] + r * no, slopes[0] + r * no * ni);
        m_predict(x + r * ni, y[2] + r * no, NULL);
        for (int way = 0; way < 4; way++) {{
            print(y[way] + r * no, no);
            if (way < 2) print(slopes[way] + r * no * ni, no * ni);
        }}
        printf("%d\\n", m_outside(x + r * ni));
    }}
}}
"""

FORTRAN_DRIVER = """
use m_mod
integer, parameter :: rows = {rows}
double precision, save :: x(m_inputs, rows), y(m_outputs, rows, 4)
double precision, save :: slopes(m_outputs, m_inputs, rows, 2)
integer :: r, way
read (*, *) x
call m_predict_rows(0, x, y)
call m_predict_rows(rows, x, y(:, :, 2), slopes(:, :, :, 2))
call m_predict_rows(rows, x, y(:, :, 4))
do r = 1, rows
  call m_predict(x(:, r), y(:, r, 1), slopes(:, :, r, 1))
  call m_predict(x(:, r), y(:, r, 3))
  print '(*(es26.17e3))', (y(:, r, way), transpose(slopes(:, :, r, way)), way = 1, 2), &
    y(:, r, 3:), merge(1d0, 0d0, m_outside(x(:, r)))
end do
end
"""

STRICT = "-Wall -Wextra -pedantic -Werror"
C = f"-std=c99 {STRICT} -Wshadow -Wmissing-prototypes"
FORTRAN = f"gfortran -std=f2008 {STRICT}"
FAST = "-O3 -march=native"
BUILDS = [
    ("c", f"cc {C} -O0"),
    ("c", f"cc {C} {FAST}"),
    ("f90", f"{FORTRAN} -O0 -fcheck=all -finit-real=nan"),
    ("f90", f"{FORTRAN} {FAST}"),
    *(("c", f"clang {C} {level}") for level in ("-O0", FAST) if shutil.which("clang")),
]


def read_model():
    return json.loads(Path("m.json").read_text())


def fit(bendfit, flags):
    names = Path("data.csv").read_text().split()[0].split(",")
    targets = ",".join(name for name in names if name.startswith("y"))
    bendfit("fit", "data.csv", "--target", targets, "-o", "m.json", *flags.split())
    return read_model()


def write_data(write, inputs, outputs):
    """Smooth and exact. A third input lies far from 0."""
    random = np.random.default_rng(1)
    x = random.uniform(1, 2, (300 if outputs > 5 else ROWS, inputs))
    y = 3 + np.sin(np.outer(x[:, 0] * x[:, -1], np.linspace(1, 2, outputs)) + x[:, [inputs // 2]])
    x[:, 2:3] += 1e6
    names = [f"x{j + 1}" for j in range(inputs)] + [f"y{k + 1}" for k in range(outputs)]
    write("data.csv", ",".join(names), np.c_[x, y])
    return x[:ROWS]


def blank_cells(write, rows, column):
    header = Path("data.csv").read_text().split()[0]
    values = np.loadtxt("data.csv", delimiter=",", skiprows=1)
    values[rows, column] = np.nan
    write("data.csv", header, values)


def write_committee(bendfit):
    """Of each family, as the file format describes; it must predict their weighted sum."""
    # Networks share the work on their bends only if they are neighbours with the same knots.
    bent = "--hidden 4x3 --bends 5"
    networks = (
        bent,
        "--hidden 4x3",
        bent,
        "--hidden 9 --bends 5",
        "--bends 3",
        "--activation relu",
    )
    ways = (*(f"{NETWORK} {flags}" for flags in networks), "--model linear", KERNEL)
    members, parameters, total = [], [], 0
    for share, flags in zip(np.arange(1, 9) / 36, ways, strict=True):
        model = fit(bendfit, flags)
        members.append({"share": share, "family": model["family"], "shape": model["shape"]})
        parameters += model["parameters"]
        total += share * bendfit.numbers("predict", "m.json", "data.csv", "--jacobian")
    model.update(family="committee", shape={"members": members}, parameters=parameters)
    Path("m.json").write_text(json.dumps(model))
    assert_close(bendfit.numbers("predict", "m.json", "data.csv", "--jacobian"), total)
    # The kernel model joins again, with its two sums as components.
    members.append({**members[-1], "shape": {**members[-1]["shape"], "components": 2}})
    parameters += [*parameters[-2 * ROWS :], 0.5, 1, -2, 0.25]
    Path("m.json").write_text(json.dumps(model))


def write_model(bendfit, kind):
    if kind == "committee":
        write_committee(bendfit)
    elif kind == "components":
        assert 4 < fit(bendfit, "")["shape"]["components"] < 40
    elif "switch" in kind:
        # An input with two values has no curve.
        header, *_ = Path("data.csv").read_text().split()
        data = np.loadtxt("data.csv", delimiter=",", skiprows=1)
        switches = data[:, : 1 if kind == "one switch" else 3]
        switches[:] = np.where(switches < np.median(switches, 0), switches.min(0), switches.max(0))
        np.savetxt("data.csv", data, delimiter=",", header=header, comments="")
        member = fit(bendfit, f"{NETWORK} --bends 8 --hidden 5 --members 2")["shape"]["members"][0]
        assert member["shape"]["bends"]["inputs"] == ([1, 2] if kind == "one switch" else [])
    elif kind == "floor":
        model = fit(bendfit, f"{NETWORK} --log x2")
        model["inputs"][1]["floor"] = 0.5
        Path("m.json").write_text(json.dumps(model))
    else:
        fit(bendfit, kind)


def move_outside(x, model):
    """Gives each of the first rows one input outside the range, and returns how many they are."""
    places = []
    for j, column in list(enumerate(model["inputs"]))[:2]:
        far = [0.9, 2.2, 1e-300, 40, 1e3]
        far += [] if column["log"] and "floor" not in column else [0, -40, -1e3]
        # A wave has no digits left so far out.
        if model["shape"].get("basis") != "fourier":
            far += [1e30]
        places += [(j, value) for value in far]
    for row, (j, value) in enumerate(places):
        x[row, j] = value
    return len(places)


def assert_close(found, wanted):
    """Rounding grows with the sizes of the weights that are summed, and of the terms."""
    sizes = max(np.abs(read_model()["parameters"]).sum(), 10)
    assert found == pytest.approx(wanted, rel=1e-12, abs=1e-13 * sizes)


@pytest.mark.parametrize(("inputs", "outputs", "kind"), MODELS)
def test_exports_agree_with_predict(bendfit, shell, write, inputs, outputs, kind):
    x = write_data(write, inputs, outputs)
    if "fill" in kind and inputs > 1:
        blank_cells(write, slice(20), 1)
    write_model(bendfit, kind)
    fills = "blanks" in read_model()
    outside = move_outside(x, read_model())
    if fills:
        x[-9:-3, inputs // 2] = x[-6:, 0] = np.nan
    both = bendfit.numbers("predict", "m.json", write("x.csv", "", x), "--jacobian")
    y = both[:, :outputs]

    # Without fills the library refuses a NaN. An export passes it on, in that row alone.
    lost = (np.arange(ROWS) == ROWS // 2) & (not fills)
    x[lost, -1] = np.nan
    write("x.csv", "", x)
    for suffix, driver in (("c", C_DRIVER), ("f90", FORTRAN_DRIVER)):
        bendfit("export", "m.json", "-o", f"m.{suffix}")
        Path(f"main.{suffix}").write_text(driver.format(rows=ROWS, inputs=inputs, outputs=outputs))

    def run(place):
        suffix, compiler = BUILDS[place]
        Path(str(place)).mkdir()
        command = f"{compiler} ../m.{suffix} ../main.{suffix} -lm && ./a.out < ../x.csv"
        return np.loadtxt(shell(command, cwd=str(place)).splitlines())

    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(run, range(len(BUILDS))):
            assert_close(found[~lost, :-1], np.c_[both, both, y, y][~lost])
            assert np.isnan(found[lost, :outputs]).all()
            assert np.isnan(found[lost, -1 - 2 * outputs : -1]).all()
            assert (found[:, -1] == np.isnan(x).any(axis=1) | (np.arange(ROWS) < outside)).all()

    bendfit("export", "m.json", "--to", "onnx", "-o", "m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    (found,) = onnxruntime.InferenceSession("m.onnx").run(None, {"x": x})
    assert_close(found[~lost], y[~lost])


def test_bends_blanks_and_classes_are_exported_together(bendfit, shell):
    x = np.random.default_rng(1).uniform(size=(ROWS, 2))
    kinds = np.where(x.sum(axis=1) > 1, "high", "low")
    x[::4, 0] = np.nan
    rows = [f"{a},{b},{kind}".replace("nan", "") for (a, b), kind in zip(x, kinds, strict=True)]
    Path("data.csv").write_text("\n".join(["x1,x2,y", *rows]))
    fit(bendfit, f"{NETWORK} --bends 4 --hidden 5 --members 2 --incomplete fill")
    wanted = np.array(bendfit.rows("predict", "m.json", "data.csv", "--jacobian"))[1:, 1:]
    np.savetxt("x.csv", x, delimiter=",")
    bendfit("export", "m.json", "-o", "m.c")
    Path("main.c").write_text(C_DRIVER.format(rows=ROWS, inputs=2, outputs=2))
    found = np.loadtxt(shell(f"cc {C} m.c main.c -lm && ./a.out < x.csv").splitlines())
    assert_close(found[:, :6], wanted.astype(float))


def test_at_a_knot_the_jacobian_is_the_slope_above_it(bendfit, write):
    x = write_data(write, 1, 1)
    fit(bendfit, f"{NETWORK} --bends 20 --hidden 4 --activation tanh")
    y, slopes = bendfit.numbers("predict", "m.json", "data.csv", "--jacobian").T
    above = bendfit.numbers("predict", "m.json", write("x.csv", "", x + 1e-8)).ravel()
    assert slopes == pytest.approx((above - y) / 1e-8, abs=1e-4)


def test_bends_are_drawn_but_have_no_plain_weights(bendfit, write):
    write_data(write, 1, 1)
    fit(bendfit, f"{NETWORK} --bends 4 --hidden 4")
    bendfit("info", "m.json", "data.csv", "--plot", "m.svg")
    assert ">fit<" in Path("m.svg").read_text()
    assert "--bends 0" in bendfit("info", "m.json", "--json", "--weights", status=1).stderr


@pytest.mark.parametrize(("suffix", "compiler"), [("c", f"cc {C}"), ("f90", FORTRAN)])
def test_exports_of_any_names_link_together(bendfit, shell, table, suffix, compiler):
    bendfit("fit", "data.csv", "-o", "m.json", *NETWORK.split(), "--activation", "tanh")
    for place, name in enumerate(["MEMBER_of_MODEL", "member1", "tanh", "n" * 40]):
        bendfit("export", "m.json", "-o", f"m{place}.{suffix}", "--name", name)
        assert f"{name}_predict(" in Path(f"m{place}.{suffix}").read_text()
    shell(f"{compiler} -shared -fPIC m?.{suffix} -lm")


def test_a_committee_with_the_longest_name_fits_fortran_lines(bendfit, shell, write):
    write_data(write, 3, 2)
    write_committee(bendfit)
    bendfit("export", "m.json", "-o", "m.f90", "--name", "n" * 40)
    shell(f"{FORTRAN} -O2 -c m.f90")
