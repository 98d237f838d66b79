"""Surrogates: few rows, derivatives, a bound on the error, effort, and many outputs."""

import json
from pathlib import Path

import numpy as np
import pytest

LOW, HIGH = np.array([1, 300, 0.01, -1]), np.array([5, 900, 0.1, 1])
HEADER = "a,b,c,d,y"
WITH_SLOPES = (f"{HEADER},ya,yb,yc,yd", "--derivatives", "6-9")


def simulate(x):
    a, b, c, d = x.T
    return np.sqrt(a * b) / (1 + 20 * c * a) * (2 + np.sin(d + a / 3))


def runs(count, seed=0):
    x = np.random.default_rng(seed).uniform(LOW, HIGH, (count, 4))
    slopes = [simulate(x + 1e-30j * step).imag * 1e30 for step in np.eye(4)]
    return np.c_[x, simulate(x), np.transpose(slopes)]


@pytest.fixture
def fit(bendfit, write):
    """Returns the report, with the test error over the target's deviation."""
    test = runs(1000, 99)[:, :5]

    def fit_rows(rows, header=HEADER, *flags):
        write("runs.csv", header, rows[:, : header.count(",") + 1])
        write("test.csv", HEADER, test)
        report = bendfit.json("fit", "runs.csv", "--test", "test.csv", "-o", "m.json", *flags)
        return {**report, "error": report["test_mse"] ** 0.5 / test[:, 4].std()}

    return fit_rows


def test_few_rows_give_a_close_fit_and_honest_bounds(bendfit, fit):
    assert fit(runs(100))["error"] < 0.003
    got = bendfit.numbers("predict", "m.json", "test.csv", "--interval", 0.95)
    truth = runs(1000, 99)[:, 4]
    assert np.mean((got[:, 1] <= truth) & (truth <= got[:, 2])) > 0.85


@pytest.mark.parametrize("flags", [("--members", 3), ("--epochs", 200), ("--effort", 3)])
def test_asking_for_more_is_not_clearly_worse(fit, flags):
    assert fit(runs(60), HEADER, *flags)["error"] < 1.5 * fit(runs(60))["error"]


def test_derivatives_help_and_are_not_needed_afterwards(bendfit, fit):
    report = fit(runs(30), *WITH_SLOPES)
    assert report["derivatives"] == 120
    assert report["inputs"] == list("abcd")
    assert report["error"] < fit(runs(30))["error"] / 5
    fit(runs(30), *WITH_SLOPES)
    got = bendfit.numbers("predict", "m.json", "test.csv", "--jacobian")
    truth = runs(1000, 99)[:, 5:]
    assert np.all(np.std(got[:, 1:] - truth, axis=0) < 0.05 * truth.std(axis=0))


def test_a_blank_derivative_is_unknown_and_a_wild_one_is_set_aside(fit):
    rows = runs(30)
    rows[::2, 5] = rows[:, 8] = np.nan
    rows[7, 6] = -9999
    report = fit(rows, *WITH_SLOPES)
    assert (report["rows"], report["derivatives"], report["wild_derivative_rows"]) == (30, 72, 1)
    assert report["error"] < fit(rows)["error"] / 2


@pytest.mark.parametrize("flags", [(), ("--solver", "lm")])
@pytest.mark.parametrize(
    ("order", "factors", "named"),
    [
        ([5, 6, 7, 8], [1, -1, 1, 1], ["yb"]),
        ([5, 6, 7, 8], [1, 1, 1, 180 / np.pi], ["yd"]),
        ([5, 6, 7, 8], [1, 1, 1e-3, 1], ["yc"]),
        ([8, 6, 7, 5], [1, 1, 1, 1], ["ya", "yd"]),
    ],
)
def test_wrong_derivatives_are_refused_by_name(bendfit, write, order, factors, named, flags):
    rows = runs(50)
    write("runs.csv", WITH_SLOPES[0], np.c_[rows[:, :5], rows[:, order] * factors])
    message = bendfit.error("fit", "runs.csv", *WITH_SLOPES[1:], *flags)
    assert "contradict the values" in message
    assert any(f'column "{name}"' in message for name in named)


def test_a_wrong_column_of_small_effect_is_found_by_the_model(bendfit, write):
    rows = runs(50)
    small = np.random.default_rng(1).uniform(0, 1, 50)
    table = np.c_[rows[:, :4], small, rows[:, 4] + 0.5 * small, rows[:, 5:], np.full(50, -0.5)]
    write("runs.csv", "a,b,c,d,e,y,ya,yb,yc,yd,ye", table)
    assert 'column "ye"' in bendfit.error("fit", "runs.csv", "--derivatives", "7-11")


@pytest.mark.parametrize("count", [15, 60, 2000])
@pytest.mark.parametrize(
    "f",
    [
        lambda a, b: np.sqrt(a) * (1 + b),
        lambda a, b: np.exp(15 * a * b),
        lambda a, b: np.sin(60 * a) + b,
        lambda a, b: np.tanh(200 * (a - 0.5)) + b,
    ],
)
def test_right_derivatives_of_rough_functions_pass(bendfit, write, f, count):
    a, b = np.random.default_rng(2).random((2, count))
    slopes = np.c_[f(a + 1e-30j, b).imag, f(a, b + 1e-30j).imag] * 1e30
    write("runs.csv", "a,b,y,ya,yb", np.c_[a, b, f(a, b), slopes])
    flags = ("--derivatives", "ya,yb", "--solver", "lbfgs", "--epochs", 1)
    assert bendfit.json("fit", "runs.csv", *flags)["derivatives"] > count


def test_the_number_of_derivatives_leaves_categories_out(bendfit):
    x = np.linspace(0, 1, 12)
    kinds = (("one", 1), ("two", 3))
    lines = [f"{kind},{v},{np.exp(k * v)},{k * np.exp(k * v)},0" for kind, k in kinds for v in x]
    Path("runs.csv").write_text("kind,x,y,slope,spare\n" + "\n".join(lines))
    flags = ("fit", "runs.csv", "--inputs", "kind,x", "--target", "y", "--derivatives")
    assert bendfit.json(*flags, "slope")["derivatives"] == 24
    message = bendfit.error("fit", "runs.csv", "--target", "y", "--derivatives", "slope", status=2)
    assert "needs 2, in this order: dy/dx, dy/dspare" in message


def test_a_resumed_fit_keeps_its_derivatives(bendfit, fit):
    flags = ("--solver", "lbfgs", "--hidden", 6, "--epochs")
    whole = fit(runs(40), *WITH_SLOPES, *flags, 40)
    fit(runs(40), *WITH_SLOPES, *flags, 20)
    resumed = bendfit.json("fit", "runs.csv", "--resume", "m.json", "--epochs", 20)
    assert resumed["train_mse"] == whole["train_mse"]


@pytest.fixture
def surface(write):
    def rows_at(a, b):
        return np.c_[a, b, 10 + a / (1 + b) + np.sin(2 * a * b)]

    grid = np.meshgrid(np.linspace(0, 1, 20), np.linspace(0, 1, 20))
    write("grid.csv", "a,b,y", rows_at(*(axis.ravel() for axis in grid)))
    write("test.csv", "a,b,y", rows_at(*np.random.default_rng(3).random((2, 2000))))


@pytest.mark.usefixtures("surface")
def test_a_bound_holds_on_new_rows_and_a_looser_one_needs_less(bendfit):
    sizes = []
    for bound, worst in (("0.02", 0.02), ("0.01%", 0.0012)):
        text = bendfit("fit", "grid.csv", "--max-error", bound, "-o", "m.json").stdout
        assert f"within {bound}" in text
        assert "multiply-adds" in text
        truth = np.loadtxt("test.csv", delimiter=",", skiprows=1)[:, 2]
        assert np.abs(bendfit.numbers("predict", "m.json", "test.csv")[:, 0] - truth).max() < worst
        sizes.append(bendfit.json("info", "m.json")["parameters"])
    assert sizes[0] < sizes[1] < 80


@pytest.mark.usefixtures("table")
def test_a_bound_below_the_noise_fails_and_says_how_near_it_came(bendfit):
    message = bendfit.error("fit", "data.csv", "--max-error", 0.01, "-o", "m.json")
    assert "The nearest, with" in message
    assert not Path("m.json").exists()


@pytest.mark.parametrize(
    ("flags", "error"), [(("--model", "kernel"), 1e-4), (("--hidden", 12), 0.01)]
)
def test_many_outputs_go_through_a_few_components(bendfit, write, flags, error):
    def rows_at(count, seed):
        x = np.random.default_rng(seed).random((count, 2))
        return np.c_[x, np.exp(-x[:, :1] * places) * np.cos((1 + x[:, 1:]) * places)]

    places = np.linspace(0, 2, 120)
    header = "a,b," + ",".join(f"y{k}" for k in range(120))
    write("field.csv", header, rows_at(300, 0))
    bendfit("fit", "field.csv", "--target", "3-122", "-o", "m.json", *flags)
    test = rows_at(50, 1)
    got = bendfit.numbers("predict", "m.json", write("test.csv", header, test), "--jacobian")
    assert np.abs(got[:, :120] - test[:, 2:]).max() < error
    assert np.abs(got[:, 120::2] + places * test[:, 2:]).max() < 10 * error
    assert len(json.loads(Path("m.json").read_text())["parameters"]) < 300 * 120 / 4


def test_a_scalar_beside_a_noisy_field_is_learnt(bendfit, write):
    random = np.random.default_rng(0)
    x, places = random.random((300, 2)), np.linspace(0, 1, 60)
    field = x[:, :1] * places + x[:, 1:] * places**2 + random.normal(0, 0.1, (300, 60))
    scalar = np.sin(9 * x[:, 0]) * np.cos(7 * x[:, 1])
    write("field.csv", "a,b," + ",".join(f"y{k}" for k in range(61)), np.c_[x, field, scalar])
    bendfit("fit", "field.csv", "--target", "3-63", "-o", "m.json")
    assert np.std(bendfit.numbers("predict", "m.json", "field.csv")[:, -1] - scalar) < 0.05


@pytest.mark.parametrize("flags", [(), ("--model", "linear"), ("--solver", "lm")])
def test_a_target_that_is_flat_in_training_still_has_a_held_out_error(bendfit, write, flags):
    x = np.arange(100)
    write("onset.csv", "x,y", np.c_[x, np.maximum(x - 85, 0)])
    report = bendfit.json("fit", "onset.csv", "--split", "latest", "--validation", 0.2, *flags)
    assert report["validation_mse"] == pytest.approx(np.sum(np.arange(15) ** 2) / 20)


def test_slopes_alone_can_show_a_curve(bendfit, write):
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    write("bowl.csv", "a,b,y,ya,yb", np.c_[corners, np.full(4, 0.5), 2 * corners - 1])
    bendfit("fit", "bowl.csv", "--derivatives", "ya,yb", "-o", "m.json")
    middle = bendfit.numbers("predict", "m.json", write("middle.csv", "a,b", [[0.5, 0.5]]))
    assert abs(middle[0, 0]) < 0.05


@pytest.mark.parametrize("factor", [0, 1.4])
def test_a_column_that_is_a_little_wrong_or_zero_is_refused(bendfit, write, factor):
    write("runs.csv", WITH_SLOPES[0], runs(80) * [1, 1, 1, 1, 1, 1, factor, 1, 1])
    assert 'column "yb"' in bendfit.error("fit", "runs.csv", *WITH_SLOPES[1:])


def test_rows_too_few_for_a_bound_do_not_pass_for_enough(bendfit, write):
    x = np.random.default_rng(1).random((40, 3))
    write("few.csv", "a,b,c,y", np.c_[x, np.exp(x[:, 0] * x[:, 1]) + np.sin(3 * x[:, 2]) * x[:, 0]])
    assert "max-error 0.01" in bendfit.error("fit", "few.csv", "--max-error", 0.01)
