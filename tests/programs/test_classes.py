"""A target of classes, through every command."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.preprocessing import StandardScaler

NETWORK = ("--solver", "lbfgs", "--hidden", 5, "--l2", 1e-3)


def write_classes(names, rows=300, curved=False, path="data.csv", seed=1):
    """Columns a, b, w (a weight) and kind. Returns the first three, and the last."""
    random = np.random.default_rng(seed)
    x = np.c_[random.normal(size=(rows, 2)), random.integers(1, 4, rows)]
    score = (3 * x[:, 0] * x[:, 1] if curved else x[:, 0] - x[:, 1]) + random.logistic(0, 0.4, rows)
    kinds = np.array(names)[np.argsort(np.argsort(score)) * len(names) // rows]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["a", "b", "w", "kind"], *zip(*x.T, kinds, strict=True)])
    return x, kinds


def predictions(bendfit, *flags):
    header, *rows = bendfit.rows("predict", "m.json", "data.csv", *flags)
    return header, [row[0] for row in rows], np.array([row[1:] for row in rows], dtype=float)


@pytest.mark.parametrize("names", [["no", "yes"], ["blue", "green", "red", "white"]])
def test_the_logistic_model_and_its_scores_are_scikit_learns(bendfit, names):
    x, kinds = write_classes(names)
    weights = x[:, 2] / x[:, 2].mean()
    bendfit("fit", "data.csv", "--model", "linear", "--weight", "w", "-o", "m.json")
    header, classes, p = predictions(bendfit)
    assert header == ["kind", *(f"p_{name}" for name in names)]
    scaled = StandardScaler().fit_transform(x[:, :2], sample_weight=weights)
    # For two classes scikit-learn has one logit, which is the difference of our two.
    theirs = LogisticRegression(C=2 if len(names) == 2 else 1, tol=1e-12, max_iter=1000)
    assert p == pytest.approx(theirs.fit(scaled, kinds, weights).predict_proba(scaled), abs=1e-6)
    assert classes == theirs.predict(scaled).tolist()
    expected = {
        "rows": 300,
        "weights": "w",
        "accuracy": accuracy_score(kinds, classes, sample_weight=weights),
        "log_loss": log_loss(kinds, p, sample_weight=weights),
    }
    if len(names) == 2:
        expected["auc"] = roc_auc_score(kinds, p[:, 1], sample_weight=weights)
    assert bendfit.json("eval", "m.json", "data.csv") == pytest.approx(expected)
    assert bendfit.rows("eval", "m.json", "data.csv", "--csv")[0] == list(expected)


def test_tied_probabilities_count_half_in_the_auc(bendfit):
    Path("data.csv").write_text("x,y\n0,n\n0,n\n0,y\n1,n\n1,y\n1,y\n2,y\n")
    bendfit("fit", "data.csv", "--model", "linear", "-o", "m.json")
    expected = roc_auc_score([0, 0, 1, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1, 2])
    assert bendfit.json("eval", "m.json", "data.csv")["auc"] == pytest.approx(expected)


def test_the_default_fit_beats_the_logistic_model_where_the_border_bends(bendfit):
    write_classes(["no", "yes"], curved=True)
    write_classes(["no", "yes"], curved=True, path="test.csv", seed=2)
    report = bendfit.json("fit", "data.csv", "--test", "test.csv", "--effort", 0.2, "-o", "m.json")
    assert report["test_log_loss"] < 0.75 * report["linear_test_log_loss"]
    assert report["validation_log_loss"] < report["linear_validation_log_loss"]
    assert report["test_accuracy"] == bendfit.json("eval", "m.json", "test.csv")["accuracy"]
    assert report["class_names"] == ["no", "yes"]
    assert "mse" not in json.dumps(report)
    text = bendfit("info", "m.json", "data.csv", "--verbose", "--plot", "m.svg").stdout
    assert "logistic log loss" in text
    assert "rmse" not in text
    assert "Calibration of yes" in "".join(ElementTree.parse("m.svg").getroot().itertext())


@pytest.mark.parametrize("flags", [("--loss", "cross-entropy"), ("--categories", "kind")])
def test_numbers_can_be_classes(bendfit, flags):
    write_classes(["-1", "2", "2.0", "10"])
    bendfit("fit", "data.csv", "--target", "kind", *flags, *NETWORK, "-o", "m.json")
    header, classes, _ = predictions(bendfit)
    if flags[0] == "--loss":
        assert header == ["kind", "p_-1", "p_2", "p_10"]
    assert {"-1", "10"} < set(classes)
    assert bendfit.json("eval", "m.json", "data.csv")["rows"] == 300


def test_compare_and_sweep_give_log_losses(bendfit):
    write_classes(["a", "b", "c"], rows=150, curved=True)
    linear, network = bendfit.json("compare", "data.csv", *NETWORK, "--plot", "c.svg")["models"]
    assert (linear["model"], network["model"]) == ("linear", "network")
    assert network["held_out_log_loss"] < linear["held_out_log_loss"]
    assert linear["held_out_log_loss"] == pytest.approx(np.log(3), abs=0.1)
    text = bendfit("sweep", "data.csv", "--hidden", "1,4", "--l2", 1e-3, "--plot", "s.svg").stdout
    assert "held-out log loss" in text
    assert "The least held-out error: hidden 4." in text


@pytest.mark.parametrize(
    ("cells", "flags", "words"),
    [
        ("1.5 2.5 3.5 4.O 5.5", "", 'line 5, column 2 (y): "4.O" is not a finite number'),
        ("0 1 0 l 1 0", "--loss cross-entropy", 'line 5, column 2 (y): "l" is not a finite'),
        ("none 1 none none 2 none none 3 none none", "", 'mixes numbers with text such as "none"'),
        ("$10 $12 $15 $17", "", "numbers with a sign or a unit"),
        ("yes no Yes no", "", "may be one category or two"),
        ("yes yes yes", "", 'only one class, "yes"'),
        (" ".join("abcdefghijklmnop"), "", "too many to be classes"),
        ("a b a b", "--loss huber", "--loss huber needs numbers"),
        ("a b a b", "--log y", "holds classes"),
        ("a b a b", "--lags 1 --target y", "needs a series of numbers"),
        ("a b a b", "--target x,y", "must be the only target"),
        ("a b a b", "--model kernel", 'model "kernel" needs loss "squared"'),
    ],
)
def test_refusals(bendfit, cells, flags, words):
    lines = (f"{i * 7 % 5}.5,{cell}\n" for i, cell in enumerate(cells.split()))
    Path("data.csv").write_text("x,y\n" + "".join(lines))
    assert words in bendfit.error(
        "fit", "data.csv", *flags.split(), status=2 if "a b a" in cells else 1
    )


def test_what_a_model_of_classes_cannot_do(bendfit):
    write_classes(["no", "yes"])
    bendfit("fit", "data.csv", *NETWORK, "-o", "m.json")
    assert "no intervals" in bendfit.error("predict", "m.json", "data.csv", "--interval", 0.9)
    Path("new.csv").write_text("a,b,w,kind\n1,1,1,no\n1,2,1,maybe\n")
    assert 'line 3, column 4 (kind): the class "maybe"' in bendfit.error(
        "eval", "m.json", "new.csv"
    )
    model = json.loads(Path("m.json").read_text())
    Path("m.json").write_text(json.dumps(model | {"loss": "squared"}))
    assert "classified" in bendfit.error("predict", "m.json", "data.csv")


C_DRIVER = r"""
#include "m.c"
#include <stdio.h>
int main(void) {
    double x[6] = {0.5, -1, 2, 0.1, 0.2, 1}, y[6], slopes[9];
    m_predict_rows(2, x, y, NULL);
    m_predict(x, y, slopes);
    for (int i = 0; i < 15; i++) printf("%.17g ", i < 6 ? y[i] : slopes[i - 6]);
    for (int k = 0; m_class_name(k); k++) printf("\n%s", m_class_name(k));
}
"""

FORTRAN_DRIVER = """
use m_mod
double precision :: x(3, 2) = reshape([0.5d0, -1d0, 2d0, 0.1d0, 0.2d0, 1d0], [3, 2])
double precision :: y(3, 2), slopes(3, 3)
integer :: k
call m_predict_rows(2, x, y)
call m_predict(x(:, 1), y(:, 1), slopes)
print '(*(es26.17e3))', y, transpose(slopes)
print '(a)', (trim(m_class_name(k)), k = 1, 3)
end
"""


def test_exports_give_the_probabilities_and_the_names(bendfit, shell):
    names = sorted(['=1+"1" */ ??/', "café & l'eau\\", "long" * 50])
    write_classes(names)
    bendfit(
        "fit",
        "data.csv",
        "--solver",
        "adam",
        "--hidden",
        "4x3",
        "--epochs",
        30,
        "--members",
        2,
        "-o",
        "m.json",
    )
    assert set(predictions(bendfit)[1]) <= {"'" + names[0], *names[1:]}
    Path("data.csv").write_text("a,b,w\n0.5,-1,2\n0.1,0.2,1\n")
    header, _, numbers = predictions(bendfit, "--jacobian")
    assert header[-1] == f"dp_{names[2]}/dw"
    Path("main.c").write_text(C_DRIVER)
    Path("main.f90").write_text(FORTRAN_DRIVER)
    for suffix in ("c", "f90", "onnx"):
        bendfit("export", "m.json", "-o", f"m.{suffix}")
    strict = "-Wall -Wextra -pedantic -Werror"
    for build in (
        f"cc -std=c99 {strict} main.c -lm",
        f"gfortran -std=f2008 {strict} m.f90 main.f90",
    ):
        first, *found = shell(f"{build} && ./a.out").splitlines()
        expected = np.r_[numbers[:, :3].ravel(), numbers[0, 3:]]
        assert np.array(first.split(), dtype=float) == pytest.approx(expected, abs=1e-13)
        assert found == names
    x = np.array([[0.5, -1, 2], [0.1, 0.2, 1]])
    (found,) = onnxruntime.InferenceSession("m.onnx").run(None, {"x": x})
    assert found == pytest.approx(numbers[:, :3], abs=1e-12)
