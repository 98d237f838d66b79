"""JAX, with all epochs in one compiled call."""

from typing import Any

import jax
from problem import RATE, Predictor, Problem, Trainer

jax.config.update("jax_enable_x64", True)


def forward(theta: Any, x: Any) -> Any:
    w, b, v, c = theta
    return jax.nn.sigmoid(x @ w + b) @ v + c


def step(theta: Any, batch: Any) -> tuple[Any, None]:
    x, y = batch
    gradient = jax.grad(lambda t: ((forward(t, x) - y) ** 2).mean())(theta)
    return jax.tree.map(lambda t, g: t - RATE * g, theta, gradient), None


def all_epochs(theta: Any, batches: Any, epochs: int) -> Any:
    def epoch(_: int, t: Any) -> Any:
        if len(batches[1]) == 1:
            return step(t, (batches[0][0], batches[1][0]))[0]
        return jax.lax.scan(step, t, batches)[0]

    return jax.lax.fori_loop(0, epochs, epoch, theta)


def trainers(p: Problem) -> list[Trainer]:
    theta, batches = jax.device_put(((p.w, p.b, p.v, p.c), p.batches()))
    compiled = jax.jit(all_epochs)
    return [lambda epochs: compiled(theta, batches, epochs)[0].block_until_ready()]


def predictors(p: Problem) -> list[Predictor]:
    theta, x = jax.device_put(((p.w, p.b, p.v, p.c), p.x))
    compiled = jax.jit(forward)
    return [lambda: compiled(theta, x).block_until_ready()]
