"""one_peer.py MODULE train|predict ROWS,INPUTS,UNITS,BATCH ...

Prints each shape's rows a second, for the fastest of the module's variants, after checking that
each computes what NumPy does.
"""

import importlib
import json
import sys

import numpy as np
import with_numpy
from common import median_seconds, seconds_of
from problem import Predictor, Problem, Trainer


def training_speed(train: Trainer, p: Problem, expected: object) -> float:
    np.testing.assert_allclose(np.asarray(train(1)), np.asarray(expected), atol=1e-12)
    epochs = 1
    while seconds_of(lambda: train(epochs)) < 0.08:  # noqa: B023
        epochs *= 3
    return epochs * len(p.x) / median_seconds(lambda: train(epochs), 0.4)


def prediction_speed(predict: Predictor, p: Problem) -> float:
    np.testing.assert_allclose(np.asarray(predict()), with_numpy.predictors(p)[0](), atol=1e-12)
    return len(p.x) / median_seconds(predict, 0.5)


def main() -> None:
    peer = importlib.import_module(sys.argv[1])
    speeds = []
    for shape in sys.argv[3:]:
        p = Problem.make(*map(int, shape.split(",")))
        if sys.argv[2] == "train":
            expected = with_numpy.trainers(p)[0](1)
            speeds.append(max(training_speed(train, p, expected) for train in peer.trainers(p)))
        else:
            speeds.append(max(prediction_speed(predict, p) for predict in peer.predictors(p)))
    print(json.dumps(speeds))


if __name__ == "__main__":
    main()
