"""BendClassifier, as installed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from bendfit import BendClassifier, BendRegressor
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"effort": 0.05}, {"model": "linear", "l2": 0.01}])
def test_scikit_learns_checks(options):
    reason = "folds and starting weights are drawn from the rows"
    randomised = {"check_sample_weight_equivalence_on_dense_data": reason}
    results = check_estimator(
        BendClassifier(**options), expected_failed_checks={} if "model" in options else randomised
    )
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("labels", [["low", "high", "mid"], [10, -1, 2], [True, False, True]])
def test_models_pass_between_python_and_the_program(bendfit, table, labels):
    frame = pd.DataFrame(table[:, :2], columns=["a", "b"])
    kinds = pd.Series([labels[i] for i in np.digitize(table[:, 2], [2.5, 3.3])], name="kind")
    frame.assign(kind=kinds).to_csv("data.csv", index=False)
    model = BendClassifier(solver="lbfgs", hidden=3, l2=1e-3).fit(frame, kinds)
    model.save("python.json")
    flags = ("--loss", "cross-entropy", "--solver", "lbfgs", "--hidden", 3, "--l2", 1e-3)
    bendfit("fit", "data.csv", *flags, "-o", "shell.json")
    loaded = pickle.loads(pickle.dumps(BendClassifier.load("shell.json")))
    assert loaded.classes_.tolist() == model.classes_.tolist() == sorted(set(labels))
    assert np.array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    rows = bendfit.rows("predict", "python.json", "data.csv", "--jacobian")[1:]
    assert [row[0] for row in rows] == [str(label) for label in loaded.predict(frame)]
    expected = np.c_[model.predict_proba(frame), model.jacobian(frame).reshape(200, -1)]
    assert np.array_equal(np.array([row[1:] for row in rows], dtype=float), expected)
    accuracy = bendfit.json("eval", "python.json", "data.csv")["accuracy"]
    assert accuracy == model.score(frame, kinds) > 0.9
    with pytest.raises(ValueError, match="BendClassifier"):
        BendRegressor.load("shell.json")


def test_a_missing_class_is_named_by_its_row():
    with pytest.raises(ValueError, match="row 2"):
        BendClassifier().fit([[1], [2], [3]], ["a", None, "b"])
