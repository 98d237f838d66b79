"""scikit-learn's MLPRegressor. Its loss has a factor of one half, so descent's rate is doubled."""

from typing import Any

from problem import EPSILON, RATE, Predictor, Problem, Trainer
from sklearn.neural_network import MLPRegressor


def started(p: Problem) -> Any:
    model = MLPRegressor(
        hidden_layer_sizes=[len(b) for b in p.theta[1:-2:2]],
        activation="relu" if p.adam else "logistic",
        solver="adam" if p.adam else "sgd",
        alpha=0,
        batch_size=p.batch,
        learning_rate_init=RATE if p.adam else 2 * RATE,
        epsilon=EPSILON / 20,  # it is added before the correction for bias
        momentum=0,
        shuffle=False,
        max_iter=1,
        n_iter_no_change=10**9,
        warm_start=True,
    ).fit(p.x[:2], p.y[:2])
    model.coefs_ = [w.reshape(len(w), -1).copy() for w in p.theta[::2]]
    model.intercepts_ = [b.copy() for b in p.theta[1::2]]
    return model


def trainers(p: Problem) -> list[Trainer]:
    return [lambda epochs: started(p).set_params(max_iter=epochs).fit(p.x, p.y).coefs_[0]]


def predictors(p: Problem) -> list[Predictor]:
    model = started(p)
    return [lambda: model.predict(p.x)]
