"""One training problem for a peer: sigmoid units, one output, plain gradient descent in doubles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from common import Array

RATE = 1e-3

# Runs this many epochs from the starting weights, and returns the first layer's weights.
Trainer = Callable[[int], Any]
Predictor = Callable[[], Any]


@dataclass
class Problem:
    x: Array
    y: Array
    w: Array
    b: Array
    v: Array
    c: Array
    batch: int

    @classmethod
    def make(cls, rows: int, inputs: int, units: int, batch: int) -> "Problem":
        random = np.random.default_rng(1)
        x = random.uniform(-1.7, 1.7, (rows, inputs))
        w = random.normal(size=(inputs, units)) / inputs**0.5
        b, v = random.normal(size=units), random.normal(size=units) / units
        return cls(x, np.sin(1.5 * x[:, 0]), w, b, v, np.zeros(1), batch)

    def batches(self) -> tuple[Array, Array]:
        return self.x.reshape(-1, self.batch, self.x.shape[1]), self.y.reshape(-1, self.batch)
