"""Formulas that stand in for simulations, with their boxes, designs and gradients.

The first four are the usual tests of surrogates; Surjanovic and Bingham's Virtual Library of
Simulation Experiments lists their sources. The others are of other kinds: waves, sums and peaks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from common import Array


@dataclass(frozen=True)
class Simulator:
    formula: Callable[..., Any]
    box: tuple[tuple[float, float], ...]

    def __call__(self, x: Array) -> Array:
        return np.asarray(self.formula(*x.T))

    def design(self, rows: int, seed: int) -> Array:
        """A Latin hypercube."""
        random = np.random.default_rng(seed)
        low, high = np.transpose(self.box)
        strata = np.transpose([random.permutation(rows) for _ in self.box])
        return np.asarray(low + (high - low) * (strata + random.random(strata.shape)) / rows)

    def gradient(self, x: Array) -> Array:
        """By complex steps, which lose no digits."""
        steps = 1e-30j * np.eye(len(self.box))
        return np.transpose([self(x + step).imag * 1e30 for step in steps])


def borehole(
    well: Array,
    reach: Array,
    upper: Array,
    upper_head: Array,
    lower: Array,
    lower_head: Array,
    length: Array,
    conductivity: Array,
) -> Any:
    decay = np.log(reach / well)
    resistance = 1 + 2 * length * upper / (decay * well**2 * conductivity) + upper / lower
    return 2 * np.pi * upper * (upper_head - lower_head) / (decay * resistance)


def wing(
    area: Array,
    fuel: Array,
    aspect: Array,
    sweep: Array,
    pressure: Array,
    taper: Array,
    thickness: Array,
    load: Array,
    gross: Array,
    paint: Array,
) -> Any:
    cosine = np.cos(sweep * np.pi / 180)
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    loading = fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    return 0.036 * area**0.758 * shape * loading + area * paint


def piston(
    mass: Array,
    area: Array,
    start: Array,
    spring: Array,
    pressure: Array,
    ambient: Array,
    gas: Array,
) -> Any:
    force = pressure * area + 19.62 * mass - spring * start / area
    energy = pressure * start * ambient / gas
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / volume**2))


def otl(b1: Array, b2: Array, feedback: Array, c1: Array, c2: Array, beta: Array) -> Any:
    gain = beta * (c2 + 9)
    base = 12 * b2 / (b1 + b2) + 0.74
    return (base * gain + 11.35 * feedback + 0.74 * feedback * gain / c1) / (gain + feedback)


# fmt: off
STANDARD = {
    "borehole": Simulator(borehole, ((0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110),
                                     (63.1, 116), (700, 820), (1120, 1680), (9855, 12045))),
    "wing": Simulator(wing, ((150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1),
                             (0.08, 0.18), (2.5, 6), (1700, 2500), (0.025, 0.08))),
    "piston": Simulator(piston, ((30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000),
                                 (9e4, 1.1e5), (290, 296), (340, 360))),
    "OTL": Simulator(otl, ((50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300))),
}
# fmt: on

OTHERS = {
    "Ishigami": Simulator(
        lambda a, b, c: np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2, ((-np.pi, np.pi),) * 3
    ),
    "Friedman": Simulator(
        lambda a, b, c, d, e: 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e,
        ((0, 1),) * 5,
    ),
    "sum of waves": Simulator(
        lambda *x: sum(np.sin((2 + j) * own + j) for j, own in enumerate(x)), ((0, 1),) * 6
    ),
    "slanted wave": Simulator(lambda a, b, c, d: np.cos(4 * a - 3 * b + 2 * c + d), ((0, 1),) * 4),
    "peak": Simulator(lambda *x: 1 / (1 + 4 * sum((own - 0.4) ** 2 for own in x)), ((0, 1),) * 3),
    "Rosenbrock": Simulator(
        lambda a, b, c: 100 * (b - a**2) ** 2 + (1 - a) ** 2 + 100 * (c - b**2) ** 2 + (1 - b) ** 2,
        ((-2, 2),) * 3,
    ),
}


def field(x: Array, places: int) -> Array:
    """A damped wave over a hump, at so many places along a line, for four inputs in [0, 1]."""
    t = np.linspace(0, 1, places)
    height, pitch, damping, middle = x.T[:, :, None]
    wave = (1 + height) * np.sin((6 + 6 * pitch) * t) * np.exp(-(0.5 + 2 * damping) * t)
    return np.asarray(wave + np.exp(-(((t - 0.3 - 0.4 * middle) / 0.15) ** 2)))
