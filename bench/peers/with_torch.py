"""PyTorch with a hand-written backward pass, eager and compiled."""

from collections.abc import Callable
from typing import Any

import torch
from problem import EPSILON, MEAN_DECAY, RATE, SQUARE_DECAY, Predictor, Problem, Trainer

torch.set_grad_enabled(False)


def step(x: Any, y: Any, w: Any, b: Any, v: Any, c: Any) -> None:
    a = torch.addmm(b, x, w).sigmoid_()
    r = torch.addmv(c - y, a, v).mul_(2 * RATE / len(y))
    delta = torch.ops.aten.sigmoid_backward(torch.outer(r, v), a)
    w.addmm_(x.T, delta, alpha=-1)
    b.sub_(delta.sum(0))
    v.addmv_(a.T, r, alpha=-1)
    c.sub_(r.sum())


def relu_gradient(x: Any, y: Any, theta: list[Any]) -> list[Any]:
    inputs = [x]
    for w, b in zip(theta[:-2:2], theta[1:-2:2], strict=True):
        inputs.append(torch.addmm(b, inputs[-1], w).relu_())
    r = torch.addmv(theta[-1] - y, inputs[-1], theta[-2]).mul_(2 / len(y))
    slopes, delta = [r @ inputs[-1], r.sum(0, keepdim=True)], torch.outer(r, theta[-2])
    for i in reversed(range(len(inputs) - 1)):
        delta = torch.ops.aten.threshold_backward(delta, inputs[i + 1], 0)
        slopes = [inputs[i].T @ delta, delta.sum(0), *slopes]
        if i > 0:
            delta = delta @ theta[2 * i].T
    return slopes


def forward(x: Any, w: Any, b: Any, v: Any, c: Any) -> Any:
    return torch.addmv(c, torch.addmm(b, x, w).sigmoid_(), v)


def descent(p: Problem, batches: Any, update: Callable[..., None]) -> Trainer:
    def train(epochs: int) -> Any:
        theta = [torch.tensor(t) for t in p.theta]
        for x, y in batches * epochs:
            update(x, y, *theta)
        return theta[0]

    return train


def adam(p: Problem, batches: Any, gradient: Callable[..., list[Any]]) -> Trainer:
    def train(epochs: int) -> Any:
        theta = [torch.tensor(t) for t in p.theta]
        solver = torch.optim.Adam(theta, RATE, (MEAN_DECAY, SQUARE_DECAY), EPSILON, fused=True)
        for x, y in batches * epochs:
            for t, slope in zip(theta, gradient(x, y, theta), strict=True):
                t.grad = slope
            solver.step()
        return theta[0]

    return train


def trainers(p: Problem) -> list[Trainer]:
    batches = list(zip(*map(torch.tensor, p.batches()), strict=True))
    torch.compiler.reset()
    trainer: Callable[..., Trainer] = adam if p.adam else descent
    eager: Callable[..., Any] = relu_gradient if p.adam else step
    return [trainer(p, batches, way) for way in (eager, torch.compile(eager, dynamic=False))]


def predictors(p: Problem) -> list[Predictor]:
    arrays = [torch.tensor(t) for t in (p.x, *p.theta)]
    compiled = torch.compile(forward, dynamic=False)
    return [lambda: forward(*arrays), lambda: compiled(*arrays)]
