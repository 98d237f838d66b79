"""Data frames in Python, against the command line's reading of the same table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from bendfit import BendClassifier, BendRegressor

LINEAR = {"model": "linear", "incomplete": "fill"}


@pytest.fixture
def frame():
    """Also saved as data.csv."""
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "size": np.where(random.random(90) < 0.2, np.nan, random.normal(size=90)),
            "kind": ["fort", *random.choice(["flat", "barn", "étable", None], 89)],
            "zone": pd.Categorical(random.choice([10, 2, 3], 90)),
            "sold": random.random(90) < 0.5,
            "rooms": pd.array([None, *random.integers(1, 9, 89)], dtype="Int64"),
            "y": random.normal(size=90),
        }
    )
    table.to_csv("data.csv", index=False)
    return table


def test_python_and_the_program_fit_and_read_alike(bendfit, frame):
    model = BendRegressor(**LINEAR).fit(frame.drop(columns="y"), frame["y"])
    model.save("python.json")
    flags = ("--model", "linear", "--incomplete", "fill", "--categories", "zone")
    report = bendfit.json("fit", "data.csv", *flags, "-o", "shell.json")
    assert model.input_names_ == report["inputs"]
    assert list(model.feature_names_in_) == ["size", "kind", "zone", "sold", "rooms"]

    new = frame.assign(kind=frame["kind"].replace("barn", "hut")).iloc[:, ::-1]
    new.loc[3, "zone"] = None
    new.to_csv("new.csv", index=False)
    plain = pd.read_csv("new.csv")
    wanted = bendfit.numbers("predict", "shell.json", "new.csv", "--jacobian", "--interval", 0.9)
    found = bendfit.numbers("predict", "python.json", "new.csv", "--jacobian", "--interval", 0.9)
    assert found == pytest.approx(wanted)
    for own in (model, BendRegressor.load("shell.json"), pickle.loads(pickle.dumps(model))):
        for x in (new, plain):
            found = np.c_[own.predict(x), own.jacobian(x), np.transpose(own.interval(x, 0.9))]
            assert found == pytest.approx(wanted)
            assert not own.outside(x).any()


def test_the_inputs_may_be_given_as_they_are(frame):
    model = BendRegressor(**LINEAR).fit(frame[["size", "kind"]], frame["y"])
    x = pd.DataFrame({"size": [1, np.nan], "kind": ["flat", None]})
    inputs = [[1, 0, 1, 0], [np.nan, 0, 0, 0]]
    assert model.predict(inputs) == pytest.approx(model.predict(x))
    named = pd.DataFrame(inputs, columns=model.input_names_).iloc[:, ::-1]
    assert model.predict(named) == pytest.approx(model.predict(x))


def test_only_the_automatic_choice_fills_by_default(frame):
    x, y = frame[["size", "kind"]], frame["y"]
    assert np.isfinite(BendRegressor(effort=0.05).fit(x, y).predict(x)).all()
    with pytest.raises(ValueError, match="NaN"):
        BendRegressor(model="linear").fit(x, y)
    dropping = BendRegressor(model="linear", incomplete="drop").fit(x, y)
    assert dropping.report_["rows"] == len(x.dropna())
    assert np.isfinite(dropping.predict(pd.DataFrame({"size": [1], "kind": ["hut"]}))).all()
    with pytest.raises(ValueError, match='row 1, column "kind": NaN'):
        dropping.predict(pd.DataFrame({"size": [1], "kind": [None]}))


def test_useless_columns_are_left_out_and_slips_are_named(frame):
    x = frame[["size"]].assign(
        note=[f"house {i}" for i in range(90)], day=pd.date_range("2024", periods=90)
    )
    with pytest.warns(UserWarning, match=r"note \(free text\), day \(dates\)"):
        model = BendRegressor(**LINEAR).fit(x, frame["y"])
    assert model.predict(x) == pytest.approx(model.predict(x[["size"]]))
    with pytest.raises(ValueError, match="row 90, column \"n\": '1O' is not a number"):
        model.fit(pd.DataFrame({"n": [*map(str, range(89)), "1O"]}), frame["y"])
    with pytest.raises(ValueError, match="one category or two"):
        model.fit(pd.DataFrame({"side": ["North", "north", "South"] * 30}), frame["y"])
    with pytest.raises(ValueError, match=r"lacks the columns \['size'\]"):
        model.predict(x[["note"]])


def test_classes_are_fitted_with_blanks_too(bendfit, frame):
    frame["y"] = np.where(frame["size"].isna() | (frame["kind"] == "barn"), "yes", "no")
    frame.to_csv("data.csv", index=False)
    model = BendClassifier(**LINEAR, l2=1e-4).fit(frame[["size", "kind"]], frame["y"])
    assert model.score(frame, frame["y"]) == 1
    model.save("m.json")
    header, *rows = bendfit.rows("predict", "m.json", "data.csv", "--keep", "y", "--status")
    assert header == ["given_y", "y", "p_no", "p_yes", "status"]
    assert all(row[0] == row[1] for row in rows)
    assert np.array(rows)[:, 2:4].astype(float) == pytest.approx(model.predict_proba(frame))
