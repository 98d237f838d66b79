"""Missing inputs, new categories, and the columns that `predict` copies or adds."""

import json
from pathlib import Path

import numpy as np
import pytest

FILLED_LINEAR = ("--model", "linear", "--incomplete", "fill")
QUICK = ("--solver", "lm", "--hidden", 4, "--epochs", 20, "--incomplete", "fill")


def save(name, **columns):
    lines = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    Path(name).write_text("\n".join([",".join(columns), *lines, ""]).replace("nan", ""))
    return name


@pytest.fixture
def houses():
    """Blanks in a and in kind that tell of y, none in b, and two rows of a rare, average kind."""
    random = np.random.default_rng(1)
    a, b = random.uniform(1, 3, (2, 120))
    kind = random.choice(["", "flat", "barn"], 120)
    kind[:2] = "fort"
    a[10:40] = np.nan
    effects = {"": 5, "flat": 1, "barn": -2, "fort": 4 / 3}
    y = np.nan_to_num(2 * a, nan=9) - b + [effects[k] for k in kind] + random.normal(0, 0.1, 120)
    save("data.csv", a=a, kind=kind, b=b, y=y)
    return a, kind, b, y


def test_a_linear_model_is_least_squares_on_medians_markers_and_shares(bendfit, houses):
    a, kind, b, y = houses

    def design(new_a, new_kind, new_b):
        known = np.isin(new_kind, ["", "barn", "flat"])
        kinds = [np.where(known, new_kind == k, np.mean(kind[2:] == k)) for k in ("barn", "flat")]
        filled = np.nan_to_num(new_a, nan=np.nanmedian(a)), np.nan_to_num(new_b, nan=np.median(b))
        return np.column_stack([np.ones(len(new_a)), *filled, *kinds, np.isnan(new_a)])

    weights = np.linalg.lstsq(design(a, kind, b), y)[0]
    report = bendfit.json("fit", "data.csv", *FILLED_LINEAR, "-o", "m.json")
    assert report["inputs"] == ["a", "kind=barn", "kind=flat", "b"]
    assert report["terms"][-1] == "a is blank"
    assert (report["rows"], report["wild_values"]) == (120, [])
    own = bendfit.numbers("predict", "m.json", "data.csv")[:, 0]
    assert own == pytest.approx(design(a, kind, b) @ weights)
    assert bendfit.json("eval", "m.json", "data.csv")["mse"] == pytest.approx(
        np.mean((own - y) ** 2)
    )

    new = np.array([2, np.nan, 2, 2, 2, 9]), np.array(["flat", "barn", "", "hut", "flat", "flat"])
    new += (np.array([2, 2, 2, 2, np.nan, 2]),)
    save("new.csv", b=new[2], kind=new[1], a=new[0])
    done = bendfit("predict", "m.json", "new.csv", "--jacobian", "--status")
    header, *rows = [line.split(",") for line in done.stdout.splitlines()]
    assert header == ["y", "dy/da", "dy/dkind=barn", "dy/dkind=flat", "dy/db", "status"]
    assert [row[-1] for row in rows] == ["ok", *["filled"] * 4, "outside"]
    found = np.array([row[:-1] for row in rows], dtype=float)
    assert found[:, 0] == pytest.approx(design(*new) @ weights)
    assert found[:, 1] == pytest.approx(np.where(np.isnan(new[0]), 0, weights[1]))
    assert "filled 4 rows with missing cells (a 1, kind 1, b 1)" in done.stderr
    assert "new or rare categories (kind 1)" in done.stderr


def test_the_automatic_choice_fills_and_a_named_model_drops(bendfit, houses):
    a, kind, b, y = houses
    save("data.csv", a=a, kind=kind, b=b, y=np.r_[y[:-1], np.nan])
    report = bendfit.json(
        "fit", "data.csv", "--effort", 0.1, "--test", "data.csv", "--plot", "p.svg"
    )
    assert report["rows"] == 119
    assert report["validation_mse"] < 0.2**2
    assert "nan" not in Path("p.svg").read_text().lower().replace("dominant", "")
    whole = ~np.isnan(a) & (kind != "")
    assert bendfit.json("fit", "data.csv", "--model", "linear")["rows"] == whole[:-1].sum()
    assert "line 4, column 2 (kind): the cell is missing" in bendfit.error(
        "fit",
        save("e.csv", a=[1, 2, 3, 4], kind=["u", "u", "", "u"], y=[1, 2, 3, 4]),
        "--incomplete",
        "error",
    )


def test_predict_works_on_a_training_file_whose_dropped_rows_hold_a_category(bendfit):
    save("data.csv", a=[1, 2, 3, 5, 8, 9, np.nan], kind=list("uvuvuvw"), y=[1, 3, 2, 5, 4, 7, 9])
    bendfit("fit", "data.csv", "--model", "linear", "-o", "m.json")
    rows = bendfit.rows("predict", "m.json", "data.csv", "--status")
    assert [row[1] for row in rows[1:]] == [*["ok"] * 6, ""]
    assert len(bendfit.numbers("predict", "m.json", "data.csv", "--incomplete", "fill")) == 7
    save("new.csv", a=[2, 2, 2], kind=list("uvw"))
    u, v, new = bendfit.numbers("predict", "m.json", "new.csv")[:, 0]
    assert new == pytest.approx((u + v) / 2)
    assert "not seen" in bendfit.error("predict", "m.json", "new.csv", "--incomplete", "error")


def test_what_cannot_be_filled_is_refused(bendfit, table):
    bendfit("fit", "data.csv", "--model", "linear", "-o", "m.json")
    fill = ("data.csv", "--incomplete", "fill")
    assert "fit it anew" in bendfit.error("predict", "m.json", *fill, status=2)
    assert "series" in bendfit.error("fit", *fill, "--lags", 2, status=2)


@pytest.mark.parametrize("blank_in_training", [0, 0.2])
def test_intervals_cover_rows_with_blanks_made_at_random(bendfit, blank_in_training):
    random = np.random.default_rng(2)

    def draw(name, rows, share):
        x = random.normal(size=(3, rows))
        y = 2 * x[0] - x[1] + 0.5 * x[2] + random.normal(0, 0.3, rows)
        x[random.random(x.shape) < share] = np.nan
        save(name, a=x[0], b=x[1], c=x[2], y=y)
        return np.isnan(x), y

    draw("data.csv", 1000, blank_in_training)
    blank, y = draw("new.csv", 3000, 0.2)
    bendfit("fit", "data.csv", *FILLED_LINEAR, "-o", "m.json")
    _, lower, upper = bendfit.numbers("predict", "m.json", "new.csv", "--interval", 0.9).T
    for rows in (*blank, ~blank.any(axis=0)):
        assert np.mean((lower <= y)[rows] & (y <= upper)[rows]) > 0.86
    alone = blank[0] & ~blank[1] & ~blank[2]
    if not blank_in_training:
        assert (upper - lower)[alone] == pytest.approx(2 * 1.645 * np.hypot(2, 0.3), rel=0.1)


def test_a_resumed_fit_keeps_its_fills_and_markers(bendfit, houses):
    adam = ("--solver", "adam", "--hidden", 4, "--learning-rate", 0.01, "--incomplete", "fill")
    bendfit("fit", "data.csv", *adam, "--epochs", 6, "-o", "whole.json")
    bendfit("fit", "data.csv", *adam, "--epochs", 3, "-o", "half.json")
    bendfit("fit", "data.csv", "--resume", "half.json", "--epochs", 3, "-o", "m.json")
    whole, resumed = (json.loads(Path(name).read_text()) for name in ("whole.json", "m.json"))
    for key in ("parameters", "blanks", "categories", "inputs"):
        assert resumed[key] == whole[key]
    assert len(bendfit.json("info", "m.json", "data.csv", "--weights")["layers"][0]) == 4 + 1 + 1


def test_cross_validation_fills_each_fold(bendfit, houses):
    sweep = bendfit("sweep", "data.csv", *FILLED_LINEAR, "--l2", "0,1", "--json")
    assert json.loads(sweep.stdout)["points"][0]["held_out_rmse"] < 0.15
    models = bendfit.json("compare", "data.csv", "--folds", 2, "--effort", 0.05)["models"]
    assert models[0]["held_out_rmse"] < 0.2


def test_a_wild_target_keeps_its_name_beside_markers(bendfit, houses):
    a, kind, b, y = houses
    save("data.csv", a=a, kind=kind, b=b, y=np.r_[y[:-1], 1e6])
    found = bendfit.json("fit", "data.csv", *FILLED_LINEAR)["wild_values"]
    assert found == [{"line": 121, "column": "y", "value": 1e6}]


def test_a_row_with_a_blank_gives_no_derivatives(bendfit):
    a, b = np.random.default_rng(1).uniform(1, 2, (2, 40))
    save("data.csv", a=np.r_[[np.nan] * 4, a[4:]], b=b, y=a * b, da=b, db=a)
    flags = ("--target", "y", "--derivatives", "da,db", "--log", "a")
    assert bendfit.json("fit", "data.csv", *flags, *QUICK)["derivatives"] == 2 * 36


@pytest.mark.parametrize(
    ("key", "member", "value"),
    [("blanks", "marked", [4]), ("blanks", "fills", [1]), (0, "first", 3), (0, "values", ["u"])],
)
def test_damaged_blanks_and_categories_are_refused(bendfit, houses, key, member, value):
    bendfit("fit", "data.csv", *FILLED_LINEAR, "-o", "m.json")
    model = json.loads(Path("m.json").read_text())
    (model["blanks"] if key else model["categories"][0])[member] = value
    Path("m.json").write_text(json.dumps(model))
    assert (member if key else "category") in bendfit.error("predict", "m.json", "data.csv")


def test_keep_copies_cells_as_text(bendfit, table):
    bendfit("fit", "data.csv", "--model", "linear", "-o", "m.json")
    Path("new.csv").write_text('id,note,a,b,y\n007,"x, y",1,1,-2.50\n8,=1+1,,1,\n')
    header, first, second = bendfit.rows("predict", "m.json", "new.csv", "--keep", "y,1-2")
    assert header == ["given_y", "id", "note", "y"]
    assert first[:3] == ["-2.50", "007", "x, y"]
    assert second == ["", "8", "'=1+1", ""]
    assert "--keep" in bendfit.error("predict", "m.json", "new.csv", "--keep", "name", status=2)


def test_keep_follows_the_rows_across_blocks_and_through_a_series(bendfit):
    rows = np.arange(50000)
    bendfit("fit", save("data.csv", a=rows, y=2 * rows), "--model", "linear", "-o", "m.json")
    kept, y = bendfit.numbers("predict", "m.json", "data.csv", "--keep", "a").T
    assert y == pytest.approx(2 * kept, abs=1e-6)
    days = [f"2024-01-{day:02}" for day in range(20, 0, -1)]
    save("data.csv", day=days, y=range(20, 0, -1))
    bendfit("fit", "data.csv", "--lags", 1, "--model", "linear", "-o", "m.json")
    found = bendfit.rows("predict", "m.json", "data.csv", "--keep", "day", "--status")
    assert [row[0] for row in found[1:]] == days
    assert (float(found[1][1]), found[1][2]) == (pytest.approx(20), "ok")
    assert found[-1][1:] == ["", ""]
