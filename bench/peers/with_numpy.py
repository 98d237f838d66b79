"""NumPy, with every array made once and changed in place."""

import numpy as np
from common import Array
from problem import RATE, Predictor, Problem, Trainer


def hidden(x: Array, w: Array, b: Array, out: Array) -> Array:
    np.dot(x, w, out=out)
    np.subtract(-b, out, out=out)
    np.exp(out, out=out)
    out += 1
    return np.reciprocal(out, out=out)


def trainers(p: Problem) -> list[Trainer]:
    batches = list(zip(*p.batches(), strict=True))
    a, delta = np.empty((2, p.batch, len(p.b)))

    def train(epochs: int) -> Array:
        w, b, v, c = p.w.copy(), p.b.copy(), p.v.copy(), p.c.copy()
        for _ in range(epochs):
            for x, y in batches:
                hidden(x, w, b, a)
                r = (a @ v + c - y) * (2 * RATE / p.batch)
                np.subtract(1, a, out=delta)
                np.multiply(delta, a, out=delta)
                w -= (x.T * r) @ delta * v
                b -= r @ delta * v
                v -= r @ a
                c -= r.sum()
        return w

    return [train]


def predictors(p: Problem) -> list[Predictor]:
    a = np.empty((len(p.x), len(p.b)))
    return [lambda: hidden(p.x, p.w, p.b, a) @ p.v + p.c]
