"""one_peer.py MODULE train|predict double|single ROWS,INPUTS,HIDDEN,BATCH,SOLVER ...

Prints each shape's rows a second, for the fastest of the module's variants, after checking that
each computes what NumPy does.
"""

import importlib
import json
import sys

import numpy as np
import with_numpy
from common import Array, median_seconds, seconds_of
from problem import Predictor, Problem, Trainer


def check_weights(found: Array, expected: Array, p: Problem) -> None:
    """A product that adds to the weights may round them once for each row. Adam magnifies the
    rounding of a gradient near 0."""
    rounding = 2 * np.finfo(p.x.dtype).eps * len(p.x) ** 0.5 * np.linalg.norm(expected)
    allowed = 0.02 * np.linalg.norm(expected - p.theta[0]) if p.adam else rounding
    if found.dtype != p.x.dtype or not np.linalg.norm(found - expected) <= allowed:
        sys.exit("the peer's weights are not NumPy's")


def training_speed(train: Trainer, p: Problem, expected: Array) -> float:
    check_weights(np.asarray(train(1)), expected, p)
    epochs = 1
    while seconds_of(lambda: train(epochs)) < 0.08:  # noqa: B023
        epochs *= 3
    return epochs * len(p.x) / median_seconds(lambda: train(epochs), 0.4)


def prediction_speed(predict: Predictor, p: Problem) -> float:
    np.testing.assert_allclose(np.asarray(predict()), with_numpy.predictors(p)[0](), atol=1e-12)
    return len(p.x) / median_seconds(predict, 0.5)


def main() -> None:
    module, task, precision, *shapes = sys.argv[1:]
    peer = importlib.import_module(module)
    speeds = []
    for shape in shapes:
        p = Problem.make(shape, precision)
        if task == "train":
            expected = with_numpy.trainers(p)[0](1)
            speeds.append(max(training_speed(train, p, expected) for train in peer.trainers(p)))
        else:
            speeds.append(max(prediction_speed(predict, p) for predict in peer.predictors(p)))
    print(json.dumps(speeds))


if __name__ == "__main__":
    main()
