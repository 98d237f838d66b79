"""On other people's data, which BENDFIT_DATA points to."""

import csv

import numpy as np
import pytest

NIST = {
    "Norris": (),
    "Longley": (),
    "NoInt1": ("--no-intercept",),
    "NoInt2": ("--no-intercept",),
    "Pontius": ("--basis", "poly:2"),
    "Filip": ("--basis", "poly:10"),
    **{f"Wampler{i}": ("--basis", "poly:5") for i in range(1, 6)},
}

WILD = {
    "AirQualityUCI.csv": (9357, ("--missing", -200)),
    "winequality-red.csv": (1599, ()),
    "mtcars.csv": (32, ("--target", "mpg")),
    "abalone.csv": (4177, ()),
    "insurance.csv": (1338, ()),
    "diabetes-vid.csv": (768, ("--target", "glucose")),
    "auto-mpg.data": (398, ("--target", "mpg")),
    "yacht_hydrodynamics.csv": (308, ()),
    "fortran_D.10": (399, ()),
    "betaDecay.txt": (32, ("--inputs", "time (s)", "--target", "decays")),
}


@pytest.mark.parametrize("name", NIST)
def test_certified_coefficients(bendfit, public, name):
    with open(public / "nist/certified.csv") as file:
        rows = [r for r in csv.DictReader(file) if r["dataset"] == name and r["quantity"][0] == "B"]
    report = bendfit.json("fit", public / f"nist/{name}.csv", "--model", "linear", *NIST[name])
    assert report["coefficients"] == pytest.approx(
        [float(r["value"]) for r in rows], rel=1e-10, abs=0
    )


@pytest.mark.parametrize("solver", ["auto", "lm", "lbfgs"])
def test_one_sigmoid_reaches_the_certified_sum_of_squares(bendfit, public, solver):
    flags = ("--hidden", 1, "--activation", "sigmoid", "--solver", solver)
    report = bendfit.json("fit", public / "nist/Rat42.csv", *flags)
    assert report["rows"] * report["train_mse"] <= 8.0565229338


@pytest.mark.parametrize("name", WILD)
def test_tables_as_people_saved_them(bendfit, public, name):
    rows, flags = WILD[name]
    done = bendfit("fit", public / "wild" / name, "--model", "linear", "-o", "m.json", *flags)
    assert f"Read {rows} rows" in done.stderr
    assert len(bendfit.rows("predict", "m.json", public / "wild" / name)) == rows + 1


@pytest.mark.parametrize("name", ["concrete", "kin8nm", "naval", "power", "wine-red", "yacht"])
def test_adam_on_the_regression_sets(bendfit, public, name):
    path = public / f"uci/{name}.csv"
    report = bendfit.json("fit", path, "--solver", "adam", "--validation", 0.2, "-o", "m.json")
    ratio = (report["validation_mse"] / report["linear_validation_mse"]) ** 0.5
    assert ratio < (0.5 if name == "kin8nm" else 1.02)
    residuals = (
        bendfit.numbers("predict", "m.json", path)[:, 0]
        - np.loadtxt(path, delimiter=",", skiprows=1)[:, -1]
    )
    assert bendfit.json("eval", "m.json", path)["mse"] == pytest.approx(np.mean(residuals**2))


@pytest.mark.parametrize("name", ["melbourne_min_temp", "wiki_peyton_manning"])
def test_series_beat_yesterday_and_match_the_linear_model(bendfit, public, name):
    report = bendfit.json("fit", public / f"series/{name}.csv", "--lags", 28)
    assert report["validation_rows"] == pytest.approx(report["windows"] / 5, abs=1)
    assert report["validation_mse"] < report["same_as_yesterday_validation_mse"]
    assert report["validation_mse"] < 1.02**2 * report["linear_validation_mse"]


def test_no_real_column_is_taken_for_an_identifier(bendfit, public):
    quick = ("--solver", "sgd", "--hidden", 1, "--epochs", 0)
    for path in [*public.glob("tables/*.csv"), *public.glob("uci/*.csv")]:
        done = bendfit("fit", path, *quick)
        assert "identifies rows" not in done.stderr
        assert len((done.stdout + done.stderr).splitlines()) <= 11, path
