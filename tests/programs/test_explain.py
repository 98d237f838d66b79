"""`explain`, against models whose effects are known."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

LINEAR = ("--model", "linear")
QUADRATIC = (*LINEAR, "--basis", "poly:2")


def explain(bendfit, *flags, data="data.csv"):
    """Fits the table, and returns each input's entry by its name, in the order of importance."""
    bendfit("fit", data, "-o", "m.json", *flags)
    return {entry["name"]: entry for entry in bendfit.json("explain", "m.json", data)["inputs"]}


def importances(found, names):
    return np.array([found[name]["importance"] for name in names])


def shares(variances):
    return np.array(variances) / np.sum(variances)


def curve(entry, output=0):
    return np.array(entry["values"]), np.array(entry["predictions"])[:, output]


def write_cells(**columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    Path("data.csv").write_text("\n".join([",".join(columns), *rows]) + "\n")


def texts_in(picture):
    return [text.text for text in ElementTree.parse(picture).findall(".//{*}text")]


def test_friedmans_five_real_inputs_come_first(bendfit, write):
    random = np.random.default_rng(1)
    x = random.uniform(size=(600, 10))
    a, b, c, d, e = x[:, 1::2].T
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + random.normal(size=600)
    write("data.csv", "i,a,j,b,k,c,l,d,m,e,y", np.c_[x, y])
    found = explain(bendfit)
    assert set(list(found)[:5]) == set("abcde")
    assert importances(found, "ijklm").sum() < 0.02


def test_independent_inputs_get_their_total_effects(bendfit, write):
    a, b, c, idle = np.random.default_rng(1).uniform(-1, 1, (4, 6000))
    write("data.csv", "a,b,c,idle,y", np.c_[a, b, c, idle, 3 * a * b + b + 2 * c])
    found = explain(bendfit, *QUADRATIC)
    expected = shares([1, 1 + 1 / 3, 4 / 3, 0])
    assert importances(found, ["a", "b", "c", "idle"]) == pytest.approx(expected, abs=0.02)
    assert [found[name]["together"] for name in "abc"] == pytest.approx([1, 0.75, 0], abs=0.04)


def test_correlated_inputs_are_judged_near_the_rows(bendfit, write):
    """The last term is all but 0 in the rows, and up to 80 if a or b is shuffled."""
    random = np.random.default_rng(1)
    a, c = random.uniform(-1, 1, (2, 4000))
    b = a + random.normal(0, 0.01, 4000)
    write("data.csv", "a,b,c,y", np.c_[a, b, c, a + b + 4 * c + 20 * (a - b) ** 2])
    found = explain(bendfit, *QUADRATIC)
    assert importances(found, "abc") == pytest.approx(shares([1, 1, 16]), abs=0.02)


def test_a_power_law_is_explained_in_logarithms(bendfit, write):
    a, b = np.exp(np.random.default_rng(1).normal(size=(2, 500)))
    write("data.csv", "a,b,y", np.c_[a, b, a**2 / b])
    found = explain(bendfit, *LINEAR, "--log", "a,b,y")
    assert importances(found, "ab") == pytest.approx(shares([np.log(a**2).var(), np.log(b).var()]))
    values, y = curve(found["a"])
    assert y == pytest.approx(values**2 / np.exp(np.log(b).mean()))


def test_targets_count_alike_in_any_units(bendfit, write):
    a, b = np.random.default_rng(1).normal(size=(2, 200))
    write("data.csv", "a,b,small,large", np.c_[a, b, a / 1000, 1000 * b])
    found = explain(bendfit, *LINEAR, "--target", "small,large")
    assert importances(found, "ab") == pytest.approx([0.5, 0.5])
    values, y = curve(found["b"], 1)
    assert y == pytest.approx(1000 * values)
    lines = bendfit("explain", "m.json", "data.csv").stdout.splitlines()[1:3]
    assert {(line.split()[0], line.split()[3]) for line in lines} == {
        ("a", "small"),
        ("b", "large"),
    }


def test_a_category_is_one_input_and_a_blank_is_a_point(bendfit):
    random = np.random.default_rng(1)
    effects = {"<red>": 0, "=green": 5, "blue": -1}
    colours, a = random.choice(list(effects), 900), random.uniform(size=900)
    blank = random.uniform(size=900) < 0.2
    of_colour, of_a = np.array([effects[c] for c in colours]), np.where(blank, 4, a)
    write_cells(colour=colours, a=np.where(blank, "", a.astype(str)), y=of_colour + of_a)
    found = explain(bendfit, *LINEAR, "--incomplete", "fill")
    assert list(found) == ["colour", "a"]
    assert importances(found, found) == pytest.approx(shares([of_colour.var(), of_a.var()]))
    values, y = curve(found["colour"])
    assert y == pytest.approx([effects[value] + of_a.mean() for value in values])
    assert found["colour"]["shares"] == pytest.approx([np.mean(colours == v) for v in values])
    values, y = curve(found["a"])
    assert values[-1] is None
    assert y - of_colour.mean() == pytest.approx([*values[:-1], 4], abs=1e-9)
    rows = bendfit.rows("explain", "m.json", "data.csv", "--csv", "--plot", "m.svg")
    assert len(rows) == 1 + 3 + len(values)
    assert not any(cell.startswith("=") for row in rows for cell in row)
    assert {*effects, "when blank"} <= set(texts_in("m.svg"))


@pytest.mark.parametrize("names", [["no", "yes"], ["high", "low", "middle"]])
def test_the_curves_of_classes_are_their_probabilities(bendfit, write, names):
    random = np.random.default_rng(1)
    a, idle, noise = random.normal(size=(3, 1500))
    edges = np.linspace(-2, 2, len(names) + 1)[1:-1]
    write_cells(idle=idle, a=a, kind=np.array(names)[np.digitize(a + noise / 2, edges)])
    found = explain(bendfit, *LINEAR)
    assert found["a"]["importance"] > 0.98
    assert found["a"]["together"] < 1e-12
    values, y = np.array(found["a"]["values"]), np.array(found["a"]["predictions"])
    asked = write("asked.csv", "idle,a", np.c_[0 * values, values])
    direct = np.array(bendfit.rows("predict", "m.json", asked))[1:, 1:].astype(float)
    assert y == pytest.approx(direct, abs=0.02)
    assert ((y >= 0) & (y <= 1)).all()
    assert "probabilities" in bendfit("explain", "m.json", asked, "--plot", "m.svg").stdout
    assert ("middle" if len(names) > 2 else "probability of yes") in texts_in("m.svg")


def test_weights_count_and_targets_need_not_be_there(bendfit, write):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(2, 400))
    weights = np.where(np.abs(a) < 1, 5, np.abs(a) < 2)
    write("data.csv", "a,b,w,y", np.c_[a, b, weights, a + b])
    found = explain(bendfit, *LINEAR, "--weight", "w")
    expected = shares([np.cov(x, aweights=weights) for x in (a, b)])
    assert importances(found, "ab") == pytest.approx(expected, abs=0.01)
    assert np.abs(found["a"]["values"]).max() < 2
    bare = write("bare.csv", "w,b,a", np.c_[weights, b, a])
    assert bendfit.json("explain", "m.json", bare)["inputs"] == list(found.values())
    assert 'no column "b"' in bendfit.error("explain", "m.json", write("a.csv", "a", a))


def test_a_series_is_explained_by_its_lags(bendfit, write):
    y = np.random.default_rng(1).normal(size=600)
    for t in range(2, 600):
        y[t] += 0.8 * y[t - 2]
    write("data.csv", "y", y)
    assert explain(bendfit, *LINEAR, "--lags", 3)["y_lag2"]["importance"] > 0.95


def test_a_wild_cell_that_the_fit_set_aside_is_left_out(bendfit, write):
    a, b, noise = np.random.default_rng(1).uniform(size=(3, 200))
    rows = np.c_[a, b, 5 * a + b + noise / 10]
    rows[7, 1] = 1e6
    write("data.csv", "a,b,y", rows)
    found = explain(bendfit, "--effort", 0.05)
    assert found["a"]["importance"] > 0.9
    assert max(found["b"]["values"]) < 1


@pytest.mark.parametrize(
    "flags",
    [
        "--model kernel --bandwidth 2 --l2 1e-3",
        "--solver adam --epochs 30 --learning-rate 0.02 --hidden 32x16 --bends 8 --members 2",
    ],
)
def test_the_seed_alone_decides_the_bits(bendfit, write, flags):
    x = np.random.default_rng(1).uniform(size=(20000, 3))
    rows = np.c_[x, np.sin(3 * x[:, 0] * x[:, 1])]
    bendfit("fit", write("few.csv", "a,b,c,y", rows[:300]), "-o", "m.json", *flags.split())
    words = ("explain", "m.json", write("all.csv", "a,b,c,y", rows), "--json")
    one = bendfit(*words, "--threads", 1).stdout
    assert one == bendfit(*words, "--threads", 3).stdout != bendfit(*words, "--seed", 2).stdout
    assert json.loads(one)["rows"] < 10000
    assert json.loads(one)["inputs"][-1]["name"] == "c"


def test_one_row_moves_nothing(bendfit, write, table):
    bendfit("fit", "data.csv", "-o", "m.json", *LINEAR)
    found = bendfit.json("explain", "m.json", write("one.csv", "a,b", [[1, 2]]), "--plot", "m.svg")
    assert [entry["importance"] for entry in found["inputs"]] == [0, 0]
    assert "nan" not in Path("m.svg").read_text()
