"""The Python package, as installed."""

import os
import pickle
import re
import signal
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from bendfit import BendClassifier, BendRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

QUICK = {"solver": "lm", "hidden": 6, "epochs": 30}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "options", [{}, {"model": "linear"}, {"model": "kernel", "l2": 1e-3, "bandwidth": 3}]
)
def test_scikit_learns_checks(options):
    reason = "folds and starting weights are drawn from the rows"
    randomised = {} if options else {"check_sample_weight_equivalence_on_dense_data": reason}
    results = check_estimator(BendRegressor(**options), expected_failed_checks=randomised)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_the_parameters_are_the_option_table(bendfit):
    flags = re.findall(r"^  --(?:no-)?([\w-]+)", bendfit("fit", "--help").stdout, re.MULTILINE)
    options = flags[flags.index("model") : flags.index("instructions") + 1]
    assert [name.replace("_", "-") for name in BendRegressor().get_params()] == options


def test_kernel_ridge_agrees_with_scikit_learn(table):
    x, y, weights = table[:, :2], table[:, 2], 1 + np.arange(200) % 3
    ours = BendRegressor(model="kernel", scale="none", bandwidth=0.7, l2=1e-4).fit(x, y, weights)
    theirs = KernelRidge(kernel="rbf", gamma=0.5 / 0.7**2, alpha=1e-4 * weights.sum())
    assert ours.predict(x + 0.01) == pytest.approx(
        theirs.fit(x, y, weights).predict(x + 0.01), abs=1e-8
    )


def test_pipelines_searches_and_pickles(table):
    pipeline = make_pipeline(StandardScaler(), BendRegressor(**QUICK))
    search = GridSearchCV(pipeline, {"bendregressor__hidden": [1, (4, 3)]}, cv=3, n_jobs=2)
    search.fit(table[:, :2], table[:, 2])
    assert search.best_params_ == {"bendregressor__hidden": (4, 3)}
    copy = pickle.loads(pickle.dumps(search))
    assert np.array_equal(copy.predict(table[:, :2]), search.predict(table[:, :2]))


def test_models_pass_between_python_and_the_program(bendfit, table):
    frame = pd.DataFrame(table, columns=["a", "b", "y"])
    model = BendRegressor(**QUICK, log=["b", "y"], validation=0.3).fit(
        frame[["a", "b"]], frame["y"]
    )
    model.save("m.json")
    found = bendfit.numbers("predict", "m.json", "data.csv", "--jacobian", "--interval", 0.9)
    loaded, shuffled = BendRegressor.load("m.json"), frame[["b", "y", "a"]]
    expected = np.c_[
        loaded.predict(shuffled),
        model.jacobian(shuffled),
        np.transpose(model.interval(shuffled, 0.9)),
    ]
    assert np.array_equal(found, expected)
    assert model.outside([[1, 1], [1, 3]]).tolist() == [False, True]


def test_second_derivatives(table):
    a, b = table[:, 0], table[:, 1]
    model = BendRegressor(model="linear", basis="poly:2").fit(table[:, :2], np.c_[a * a, a * b])
    assert model.hessian([[1, 1]])[0] == pytest.approx(
        np.array([[[2, 0], [0, 0]], [[0, 1], [1, 0]]])
    )


@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_are_not_copied(order):
    x = np.random.default_rng(1).normal(size=(20000, 50)).copy(order)
    tracemalloc.start()
    predicted = BendRegressor(model="linear").fit(x, x[:, 3]).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    assert predicted == pytest.approx(x[:, 3])


def test_ctrl_c_stops_a_fit_that_has_released_the_gil(table):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        BendRegressor(solver="adam", epochs=10**12).fit(table[:, :2], table[:, 2])


def test_errors(table):
    with pytest.raises(ValueError, match="tanh"):
        BendRegressor(activation="swish").fit(table[:, :2], table[:, 2])
    with pytest.raises(ArithmeticError, match="diverged"):
        BendRegressor(solver="sgd", learning_rate=1e100).fit(table[:, :2], table[:, 2])
    with pytest.raises(OSError, match="absent"):
        BendRegressor.load("absent.json")


def test_the_example_needs_only_numpy(root, shell):
    blocked = "import runpy, sys; sys.modules.update(sklearn=None, pandas=None, scipy=None)"
    output = shell(
        f"{sys.executable} -c \"{blocked}; runpy.run_path('{root}/docs/examples/first.py')\""
    )
    assert "value [0.5]\nslopes [[0.9 0.5]]" in output


def test_derivatives_have_the_shape_of_the_jacobian():
    x, new = np.random.default_rng(0).random((2, 15, 2))

    def values(x):
        return np.c_[np.sin(3 * x[:, 0]) * x[:, 1], x[:, 0] / (1 + x[:, 1])]

    slopes = np.stack([values(x + 1e-30j * step).imag * 1e30 for step in np.eye(2)], axis=-1)
    slopes[0, 1, 0] = np.nan
    model = BendRegressor().fit(x, values(x), derivatives=slopes)
    assert model.report_["derivatives"] == 59
    assert np.abs(model.predict(new) - values(new)).max() < 0.01
    with pytest.raises(ValueError, match=r"needs \(15, 2, 2\)"):
        model.fit(x, values(x), derivatives=slopes[:, 0])
    with pytest.raises(ValueError, match="contradict the values"):
        model.fit(x, values(x), derivatives=slopes.transpose(0, 2, 1))


def test_explain_gives_a_linear_models_variances_and_lines():
    x = np.random.default_rng(1).normal(size=(300, 3))
    terms = x * [1, -3, 2]
    model = BendRegressor(model="linear").fit(x, terms.sum(axis=1))
    effects = model.explain(x)
    assert [effect.name for effect in effects] == ["x2", "x3", "x1"]
    variances = terms.var(axis=0)[[1, 2, 0]]
    assert [effect.importance for effect in effects] == pytest.approx(variances / variances.sum())
    assert np.diff(effects[0].predictions) == pytest.approx(-3 * np.diff(effects[0].values))
    assert all(e.values.min() > 0 for e in model.explain(x, sample_weight=(x > 0).all(axis=1)))
    with pytest.raises(ValueError, match="row 3: its weight is -1"):
        model.explain(x, sample_weight=np.where(np.arange(300) == 2, -1, 1))
    x[250, 1] = np.inf
    with pytest.raises(ValueError, match='row 251, column "x2"'):
        model.explain(x)


def test_explain_names_a_data_frames_categories():
    frame = pd.DataFrame({"size": np.arange(90.0) % 7, "kind": ["p", "q", "r"] * 30})
    y = frame["size"] + frame["kind"].map({"p": 0, "q": 30, "r": 10})
    kind, _ = BendRegressor(model="linear").fit(frame, y).explain(frame)
    assert (kind.name, list(kind.values)) == ("kind", ["p", "q", "r"])
    assert kind.predictions - frame["size"].mean() == pytest.approx([0, 30, 10], abs=1e-9)


def test_explain_gives_the_probability_of_each_class():
    x = np.random.default_rng(1).normal(size=(400, 3))
    y = np.where(x[:, 1] + x[:, 2] / 3 > 0, "up", "down")
    first = BendClassifier(model="linear", l2=0.01).fit(x[:, :2], y).explain(x[:, :2])[0]
    assert first.name == "x2"
    assert first.predictions[[0, -1]] == pytest.approx(np.eye(2), abs=0.05)
