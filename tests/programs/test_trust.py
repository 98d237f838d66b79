"""The default fit between the rows, and what it says of its own error. All data is made here."""

import json
from pathlib import Path

import numpy as np
import pytest


def rms(values):
    return np.sqrt(np.mean(np.square(values), axis=0))


@pytest.fixture
def fit(bendfit, write):
    def fit_rows(header, rows, *flags):
        return bendfit.json("fit", write("rows.csv", header, rows), "-o", "m.json", *flags)

    return fit_rows


@pytest.fixture
def ask(bendfit, write):
    def predict(header, rows, *flags):
        return bendfit.numbers("predict", "m.json", write("ask.csv", header, rows), *flags)

    return predict


def gas_law(temperatures):
    volume, temperature = (a.ravel() for a in np.meshgrid(np.linspace(0.5, 3, 50), temperatures))
    return np.c_[volume, temperature, 8.314 * temperature / volume]


@pytest.mark.parametrize("flags", [(), ("--model", "network"), ("--hidden", "40")])
@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("levels", [3, 4])
def test_a_sweep_is_right_between_its_levels(fit, ask, levels, noise, flags):
    rows = gas_law(np.linspace(300, 400, levels))
    rows[:, 2] += np.random.default_rng(1).normal(0, noise, len(rows))
    report = fit("V,T,P", rows, *flags)
    between = gas_law([317, 342, 385])
    got = ask("V,T", between[:, :2], "--interval", 0.95)
    assert np.abs(got[:, 0] / between[:, 2] - 1).max() < 0.01
    assert np.mean((got[:, 1] <= between[:, 2]) & (between[:, 2] <= got[:, 2])) > 0.85
    assert rms(got[:, 0] - between[:, 2]) < 5 * report["validation_mse"] ** 0.5
    ends = ask("V,T", [[0.5, 349.9], [0.5, 350.1]])
    assert (ends[1, 0] - ends[0, 0]) / 0.2 == pytest.approx(8.314 / 0.5, rel=0.05)


@pytest.mark.parametrize("flags", [(), ("--model", "network"), ("--members", "3")])
def test_a_hole_and_the_edge_are_calm(fit, ask, flags):
    x = np.r_[np.linspace(0, 1, 40), np.linspace(3, 4, 40)]
    fit("x,y", np.c_[x, np.sqrt(x + 0.01)], *flags)
    assert ask("x", [2, 4.1])[:, 0] == pytest.approx(np.sqrt([2.01, 4.11]), rel=0.02)


def test_intervals_grow_inside_a_hole(fit, ask):
    random = np.random.default_rng(2)
    x = np.r_[random.uniform(0, 1, 100), random.uniform(2.5, 3.5, 100)]
    fit("x,y", np.c_[x, np.sin(4 * x) + random.normal(0, 0.02, 200)])
    got = ask("x", [0.5, 1.75, 3], "--interval", 0.95)
    widths = got[:, 2] - got[:, 1]
    assert widths[1] > 2 * max(widths[0], widths[2])
    assert got[1, 1] < np.sin(7) < got[1, 2]


@pytest.mark.parametrize("flags", [(), ("--model", "kernel")])
def test_near_copies_are_held_out_together(fit, flags):
    random = np.random.default_rng(3)
    x = random.uniform(-1, 1, (60, 2))
    rows = np.repeat(np.c_[x, np.sin(3 * x[:, 0]) + random.normal(0, 0.3, 60)], 5, axis=0)
    rows[:, :2] += random.normal(0, 1e-6, (300, 2))
    report = fit("a,b,y", rows, *flags)
    assert 0.25 < report["leave_one_out_mse" if flags else "validation_mse"] ** 0.5 < 0.45


@pytest.mark.parametrize(
    "flags", ["", "--model linear", "--model kernel", "--model kernel --bandwidth 1"]
)
def test_intervals_cover_new_groups(fit, ask, flags):
    random = np.random.default_rng(4)

    def groups(count):
        x = np.repeat(random.normal(0, 1, (count, 6)), 10, axis=0)
        y = x[:, 0] + np.repeat(random.normal(0, 1, count), 10) + random.normal(0, 0.02, len(x))
        return np.c_[x + random.normal(0, 0.02, x.shape), np.arange(len(x)) // 10, y]

    covered = []
    for _ in range(5):
        fit("a,b,c,d,e,f,g,y", groups(40), "--group", "g", *flags.split())
        new = groups(100)
        got = ask("a,b,c,d,e,f", new[:, :6], "--interval", 0.95)
        covered.append((got[:, 1] <= new[:, 7]) & (new[:, 7] <= got[:, 2]))
    assert np.mean(covered) > 0.9


def test_a_row_of_weight_0_changes_nothing(fit, ask, table):
    rows = np.c_[table, np.ones(len(table))]
    results = []
    for given in (rows, np.r_[[[1, 1, 1e20, 0]], rows]):
        report = fit("a,b,y,w", given, "--target", "y", "--weight", "w")
        results.append([report["validation_mse"], *ask("a,b", table[:5, :2])[:, 0]])
    assert results[0] == results[1]


def test_an_input_that_spans_decades_gets_its_logarithm(fit, ask):
    random = np.random.default_rng(5)
    dose = 10 ** random.uniform(-3, 4, 600)
    response = dose / (dose + 0.5)
    fit("dose,y", np.c_[dose, response + random.normal(0, 0.01, 600)][:300])
    assert rms(ask("dose", dose[300:])[:, 0] - response[300:]) < 0.005
    at_floor = ask("dose", [0, -1, dose[:300].min() / 10])[:, 0]
    assert at_floor == pytest.approx(at_floor[2])


def test_a_rate_that_spans_decades_is_right_throughout(fit, ask):
    random = np.random.default_rng(6)
    temperature = random.uniform(300, 900, 500)
    rate = 1e8 * np.exp(-9000 / temperature)
    fit("T,rate", np.c_[temperature, rate * random.normal(1, 0.02, 500)][:300])
    got = ask("T", temperature[300:], "--interval", 0.95)
    assert np.abs(got[:, 0] / rate[300:] - 1).max() < 0.03
    assert got[:, 1].min() > 0


def test_the_lowest_decades_are_not_taken_for_copies(fit, ask):
    x = np.logspace(-6, 3, 100)
    fit("x,y", np.c_[x, x * (2 + np.sin(np.log(x)))])
    assert ask("x", [1e-5])[0, 0] == pytest.approx(1e-5 * (2 + np.sin(np.log(1e-5))), rel=1e-3)


@pytest.mark.parametrize("codes", [(0, 1), (1, 2), (-1, 1)])
def test_nothing_lies_between_the_codes_of_a_flag(fit, codes):
    random = np.random.default_rng(11)
    x, flag = random.uniform(0, 1, 200), np.arange(200) % 2
    y = np.where(flag, np.sin(6 * x), x) + random.normal(0, 0.01, 200)
    assert fit("x,flag,y", np.c_[x, np.take(codes, flag), y])["validation_mse"] < 0.02**2


def test_an_even_sample_from_near_0_gets_no_logarithm(fit):
    random = np.random.default_rng(7)
    x = random.uniform(1e-3, 10, 300)
    fit("x,y", np.c_[x, 2 + np.sin(x) + random.normal(0, 0.1, 300)])
    model = json.loads(Path("m.json").read_text())
    assert not any(column["log"] for column in model["inputs"] + model["outputs"])


@pytest.mark.parametrize("flags", [(), ("--model", "network")])
def test_a_noisy_target_does_not_spoil_an_exact_one(fit, ask, flags):
    random = np.random.default_rng(8)
    x = random.uniform(-1, 1, (600, 2))
    small, big = 1e-3 * np.sin(2 * x[:, 0]) * x[:, 1], 1e5 * x[:, 0] ** 2
    rows = np.c_[x, small, big + random.normal(0, 2e4, 600)][:300]
    fit("p,q,small", rows[:, :3], *flags)
    alone = rms(ask("p,q", x[300:])[:, 0] - small[300:])
    fit("p,q,small,big", rows, "--target", "small,big", *flags)
    errors = rms(ask("p,q", x[300:]) - np.c_[small, big][300:])
    assert errors[0] < 3 * alone
    assert errors[1] < 1e4


def test_intervals_follow_the_noise(fit, ask):
    random = np.random.default_rng(9)
    x = random.uniform(0, 1, (5000, 2))
    noisy = x[:, 0] > 0.6
    y = np.sin(3 * x[:, 0]) + x[:, 1] + random.normal(0, np.where(noisy, 0.5, 0.01))
    fit("a,b,y", np.c_[x, y][:1000])
    got, noisy, y = ask("a,b", x[1000:], "--interval", 0.95), noisy[1000:], y[1000:]
    covered = (got[:, 1] <= y) & (y <= got[:, 2])
    assert min(covered[noisy].mean(), covered[~noisy].mean()) >= 0.9
    assert np.median((got[:, 2] - got[:, 0])[~noisy]) < 0.1


@pytest.mark.parametrize("column", [0, 2])
def test_tiny_values_are_refused_at_the_limit(bendfit, write, table, column):
    table[:, column] *= 1e-300
    assert "1e-150" in bendfit.error("fit", write("tiny.csv", "a,b,y", table))


def test_noisy_rows_never_end_up_in_the_model(fit, table):
    fit("a,b,y", table)
    assert "centres" not in Path("m.json").read_text()


def test_exact_rows_get_a_kernel_model_unless_a_network_is_named(fit):
    x = np.random.default_rng(10).uniform(1, 2, (60, 4))
    rows = np.c_[x, x[:, 0] * x[:, 1] ** 2 / (x[:, 2] + x[:, 3])]
    for flags, family in (((), "kernel"), (("--model", "network"), "network")):
        fit("a,b,c,d,y", rows, *flags)
        assert json.loads(Path("m.json").read_text())["family"] == family


def test_a_target_that_is_never_negative_has_no_negative_bound(fit, ask):
    random = np.random.default_rng(4)
    x = random.uniform(0, 1, 1200)
    fit("x,y", np.c_[x, random.poisson(1 + x)], "--effort", 0.1)
    got = ask("x", [0.1, 0.9, 3], "--interval", 0.95)
    assert list(got[:2, 1]) == [0, 0]
    assert got[2, 1] < 0
