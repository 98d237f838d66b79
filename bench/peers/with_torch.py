"""PyTorch with a hand-written backward pass, eager and compiled."""

from collections.abc import Callable
from typing import Any

import torch
from problem import RATE, Predictor, Problem, Trainer

torch.set_grad_enabled(False)


def step(x: Any, y: Any, w: Any, b: Any, v: Any, c: Any) -> None:
    a = torch.addmm(b, x, w).sigmoid_()
    r = torch.addmv(c - y, a, v).mul_(2 * RATE / len(y))
    delta = torch.ops.aten.sigmoid_backward(torch.outer(r, v), a)
    w.addmm_(x.T, delta, alpha=-1)
    b.sub_(delta.sum(0))
    v.addmv_(a.T, r, alpha=-1)
    c.sub_(r.sum())


def forward(x: Any, w: Any, b: Any, v: Any, c: Any) -> Any:
    return torch.addmv(c, torch.addmm(b, x, w).sigmoid_(), v)


def trainers(p: Problem) -> list[Trainer]:
    batches = list(zip(*map(torch.tensor, p.batches()), strict=True))

    def trainer(update: Callable[..., None]) -> Trainer:
        def train(epochs: int) -> Any:
            theta = [torch.tensor(t) for t in (p.w, p.b, p.v, p.c)]
            for _ in range(epochs):
                for x, y in batches:
                    update(x, y, *theta)
            return theta[0]

        return train

    torch.compiler.reset()
    return [trainer(step), trainer(torch.compile(step, dynamic=False))]


def predictors(p: Problem) -> list[Predictor]:
    arrays = [torch.tensor(t) for t in (p.x, p.w, p.b, p.v, p.c)]
    compiled = torch.compile(forward, dynamic=False)
    return [lambda: forward(*arrays), lambda: compiled(*arrays)]
