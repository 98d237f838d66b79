"""One training problem for a peer, with one output. It is either one layer of sigmoid units and
plain gradient descent, or any layers of ReLUs and Adam."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from common import Array

RATE = 1e-3
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8

# Runs this many epochs from the starting weights, and returns the first layer's weights.
Trainer = Callable[[int], Any]
Predictor = Callable[[], Any]


@dataclass
class Problem:
    x: Array
    y: Array
    theta: list[Array]  # each layer's weights, then its biases; the output's weights are a vector
    batch: int
    adam: bool

    @classmethod
    def make(cls, shape: str, precision: str) -> "Problem":
        """The shape is ROWS,INPUTS,HIDDEN,BATCH,SOLVER."""
        rows, inputs, hidden, batch, solver = shape.split(",")
        widths = [int(inputs), *map(int, hidden.split("x"))]
        random = np.random.default_rng(1)
        x = random.uniform(-1.7, 1.7, (int(rows), widths[0]))
        arrays = [x, np.sin(1.5 * x[:, 0])]
        for below, units in pairwise(widths):
            arrays += [random.normal(size=(below, units)) / below**0.5, random.normal(size=units)]
        arrays += [random.normal(size=widths[-1]) / widths[-1], np.zeros(1)]
        x, y, *theta = (array.astype(precision) for array in arrays)
        return cls(x, y, theta, int(batch), solver == "adam")

    def batches(self) -> tuple[Array, Array]:
        return self.x.reshape(-1, self.batch, self.x.shape[1]), self.y.reshape(-1, self.batch)
