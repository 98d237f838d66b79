"""JAX, with all epochs in one compiled call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from problem import EPSILON, MEAN_DECAY, RATE, SQUARE_DECAY, Predictor, Problem, Trainer


def forward(activation: Any, theta: Any, x: Any) -> Any:
    for w, b in zip(theta[:-2:2], theta[1:-2:2], strict=True):
        x = activation(x @ w + b)
    return x @ theta[-2] + theta[-1]


def gradient(activation: Any, theta: Any, batch: Any) -> Any:
    x, y = batch
    return jax.grad(lambda t: ((forward(activation, t, x) - y) ** 2).mean())(theta)


def descent_step(state: Any, batch: Any) -> tuple[Any, None]:
    (theta,) = state
    slopes = gradient(jax.nn.sigmoid, theta, batch)
    return (jax.tree.map(lambda t, g: t - RATE * g, theta, slopes),), None


def adam_step(state: Any, batch: Any) -> tuple[Any, None]:
    theta, mean, square, updates = state
    slopes, updates = gradient(jax.nn.relu, theta, batch), updates + 1
    mean = jax.tree.map(lambda m, g: MEAN_DECAY * m + (1 - MEAN_DECAY) * g, mean, slopes)
    square = jax.tree.map(lambda s, g: SQUARE_DECAY * s + (1 - SQUARE_DECAY) * g**2, square, slopes)
    root = jnp.sqrt(1 - SQUARE_DECAY**updates)
    rate = RATE * root / (1 - MEAN_DECAY**updates)
    theta = jax.tree.map(
        lambda t, m, s: t - rate * m / (jnp.sqrt(s) + EPSILON * root), theta, mean, square
    )
    return (theta, mean, square, updates), None


def all_epochs(step: Callable[..., Any], state: Any, batches: Any, epochs: int) -> Any:
    def epoch(_: int, s: Any) -> Any:
        if len(batches[1]) == 1:
            return step(s, (batches[0][0], batches[1][0]))[0]
        return jax.lax.scan(step, s, batches)[0]

    return jax.lax.fori_loop(0, epochs, epoch, state)


def on_device(p: Problem, arrays: Any) -> Any:
    jax.config.update("jax_enable_x64", p.x.itemsize == 8)
    return jax.device_put(arrays)


def trainers(p: Problem) -> list[Trainer]:
    zeros = [0 * t for t in p.theta]
    start = (p.theta, zeros, zeros, p.x.dtype.type(0)) if p.adam else (p.theta,)
    state, batches = on_device(p, (start, p.batches()))
    compiled = jax.jit(partial(all_epochs, adam_step if p.adam else descent_step))
    return [lambda epochs: compiled(state, batches, epochs)[0][0].block_until_ready()]


def predictors(p: Problem) -> list[Predictor]:
    theta, x = on_device(p, (p.theta, p.x))
    compiled = jax.jit(partial(forward, jax.nn.sigmoid))
    return [lambda: compiled(theta, x).block_until_ready()]
