"""NumPy, with every large array made once and changed in place."""

from typing import Any

import numpy as np
from common import Array
from problem import EPSILON, MEAN_DECAY, RATE, SQUARE_DECAY, Predictor, Problem, Trainer


def hidden(x: Array, w: Array, b: Array, out: Array) -> Array:
    np.dot(x, w, out=out)
    np.subtract(-b, out, out=out)
    np.exp(out, out=out)
    out += 1
    return np.reciprocal(out, out=out)


def descent(p: Problem) -> Trainer:
    batches = list(zip(*p.batches(), strict=True))
    a, delta = np.empty((2, p.batch, len(p.theta[1])), p.x.dtype)

    def train(epochs: int) -> Array:
        w, b, v, c = (t.copy() for t in p.theta)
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

    return train


def relu_gradient(x: Array, y: Array, theta: list[Array], slopes: list[Array], room: Any) -> None:
    """`room` has a pair of arrays for each hidden layer: its values and its delta."""
    inputs = [x, *(values for values, _ in room)]
    for i, (values, _) in enumerate(room):
        np.dot(inputs[i], theta[2 * i], out=values)
        values += theta[2 * i + 1]
        np.maximum(values, 0, out=values)
    r = (inputs[-1] @ theta[-2] + theta[-1] - y) * (2 / len(y))
    np.dot(r, inputs[-1], out=slopes[-2])
    slopes[-1][0] = r.sum()
    np.outer(r, theta[-2], out=room[-1][1])
    for i, (values, delta) in reversed(list(enumerate(room))):
        delta *= values > 0
        np.dot(inputs[i].T, delta, out=slopes[2 * i])
        delta.sum(0, out=slopes[2 * i + 1])
        if i > 0:
            np.dot(delta, theta[2 * i].T, out=room[i - 1][1])


def adam(p: Problem) -> Trainer:
    batches = list(zip(*p.batches(), strict=True))
    room = [tuple(np.empty((2, p.batch, len(b)), p.x.dtype)) for b in p.theta[1:-2:2]]

    def views(flat: Array) -> list[Array]:
        parts = np.split(flat, np.cumsum([t.size for t in p.theta[:-1]]))
        return [part.reshape(t.shape) for part, t in zip(parts, p.theta, strict=True)]

    def train(epochs: int) -> Array:
        flat = np.concatenate([t.ravel() for t in p.theta])
        g, mean, square = np.zeros((3, len(flat)), flat.dtype)
        theta, slopes = views(flat), views(g)
        for update, (x, y) in enumerate(batches * epochs, 1):
            relu_gradient(x, y, theta, slopes, room)
            mean += (1 - MEAN_DECAY) * (g - mean)
            square += (1 - SQUARE_DECAY) * (g * g - square)
            root = (1 - SQUARE_DECAY**update) ** 0.5
            rate = RATE * root / (1 - MEAN_DECAY**update)
            flat -= rate * mean / (np.sqrt(square) + EPSILON * root)
        return theta[0]

    return train


def trainers(p: Problem) -> list[Trainer]:
    return [adam(p) if p.adam else descent(p)]


def predictors(p: Problem) -> list[Predictor]:
    w, b, v, c = p.theta
    a = np.empty((len(p.x), len(b)))
    return [lambda: hidden(p.x, w, b, a) @ v + c]
