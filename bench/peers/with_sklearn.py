"""scikit-learn's MLPRegressor. Its loss has a factor of one half, so its rate is doubled."""

from typing import Any

from problem import RATE, Predictor, Problem, Trainer
from sklearn.neural_network import MLPRegressor


def started(p: Problem) -> Any:
    model = MLPRegressor(
        hidden_layer_sizes=(len(p.b),),
        activation="logistic",
        solver="sgd",
        alpha=0,
        batch_size=p.batch,
        learning_rate_init=2 * RATE,
        momentum=0,
        shuffle=False,
        max_iter=1,
        n_iter_no_change=10**9,
        warm_start=True,
    ).fit(p.x[:2], p.y[:2])
    model.coefs_ = [p.w.copy(), p.v[:, None].copy()]
    model.intercepts_ = [p.b.copy(), p.c.copy()]
    return model


def trainers(p: Problem) -> list[Trainer]:
    return [lambda epochs: started(p).set_params(max_iter=epochs).fit(p.x, p.y).coefs_[0]]


def predictors(p: Problem) -> list[Predictor]:
    model = started(p)
    return [lambda: model.predict(p.x)]
