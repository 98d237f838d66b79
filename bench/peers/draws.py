"""Seeded problems whose rows are no uniform sample, and how a fit does between those rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bendfit import BendRegressor
from common import Array
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

Random = np.random.Generator
Function = Callable[[Array], Array]
MOST_ROWS, QUERIES = 600, 500


def waves(random: Random, inputs: int) -> Function:
    slopes = random.normal(0, 2.5 / np.sqrt(inputs), (inputs, 3))
    phases, heights = random.uniform(0, 2 * np.pi, 3), random.normal(0, 1, 3)
    return lambda u: np.sin(u @ slopes + phases) @ heights


def bumps(random: Random, inputs: int) -> Function:
    centres, heights = random.uniform(0, 1, (3, inputs)), random.normal(0, 1, 3)
    widths = random.uniform(0.3, 0.6, 3) * np.sqrt(inputs)
    return lambda u: np.exp(-((u[:, None] - centres) ** 2).sum(2) / widths**2) @ heights


def powers(random: Random, inputs: int) -> Function:
    exponents = random.choice([-1, -0.5, 0.5, 2, 3], inputs)
    offsets = random.uniform(0.3, 2, inputs)
    return lambda u: np.prod((u + offsets) ** exponents, axis=1)


def cubic(random: Random, inputs: int) -> Function:
    slopes, offsets = random.normal(0, 1, (inputs, 3)), random.uniform(-0.3, 0.3, 3)
    return lambda u: (((u - 0.5) @ slopes + offsets) ** [1, 2, 3]).sum(1)


def ramp(random: Random, inputs: int) -> Function:
    slopes = random.normal(0, 1, (2, inputs))
    slopes[0] *= random.uniform(2, 4) / np.linalg.norm(slopes[0])
    return lambda u: np.tanh((u - 0.5) @ slopes[0]) + 0.3 * np.exp((u - 0.5) @ slopes[1])


def grid(random: Random, inputs: int, _: int) -> tuple[Array, Array]:
    levels = random.integers(3, 21, inputs)
    while levels.prod() > MOST_ROWS:
        levels[levels.argmax()] -= 1
    axes = np.meshgrid(*(np.linspace(0, 1, count) for count in levels))
    return np.stack(axes, -1).reshape(-1, inputs), random.uniform(0, 1, (QUERIES, inputs))


def on_chords(random: Random, u: Array) -> Array:
    ends, part = u[random.integers(0, len(u), (2, QUERIES))], random.uniform(0, 1, (QUERIES, 1))
    return np.asarray(part * ends[0] + (1 - part) * ends[1])


def clusters(random: Random, inputs: int, rows: int) -> tuple[Array, Array]:
    centres = random.uniform(0, 1, (random.integers(3, 7) * inputs, inputs))
    u = centres[random.integers(0, len(centres), rows)]
    u = u + random.normal(0, random.uniform(0.01, 0.06), u.shape)
    return u, on_chords(random, u)


def hole(random: Random, inputs: int, rows: int) -> tuple[Array, Array]:
    """Half of the queries lie in it."""
    centre, radius = random.uniform(0.4, 0.6, inputs), random.uniform(0.12, 0.25) * np.sqrt(inputs)
    u = random.uniform(0, 1, (200_000, inputs))
    inside = np.linalg.norm(u - centre, axis=1) < radius
    kept = u[~inside][:rows]
    return kept, np.r_[u[inside][: QUERIES // 2], on_chords(random, kept)[: QUERIES // 2]]


def uneven(random: Random, inputs: int, rows: int) -> tuple[Array, Array]:
    u = random.beta(random.uniform(0.3, 1, inputs), random.uniform(1, 4, inputs), (rows, inputs))
    u /= u.max(0)
    return u, on_chords(random, u)


FUNCTIONS = (waves, bumps, powers, cubic, ramp)
DESIGNS = (grid, clusters, hole, uneven)


@dataclass
class Draw:
    design: str
    function: str
    noise: float  # over the target's deviation
    x: Array
    y: Array
    queries: Array
    truth: Array
    observed: Array  # the truth with its noise


def draw(seed: int) -> Draw:
    random = np.random.default_rng(seed)
    inputs, design = int(random.integers(1, 5)), DESIGNS[seed % len(DESIGNS)]
    family = FUNCTIONS[random.integers(len(FUNCTIONS))]
    function = family(random, inputs)
    u, between = design(random, inputs, int(random.integers(30, 120)) * inputs)
    noise = float(random.choice([0, 0, 0, 0.01, 0.05, 0.2]))
    y, truth = function(u), function(between)
    shift, scale = random.normal(0, 10, inputs), 10 ** random.uniform(-2, 3, inputs)
    x, queries = (u + shift) * scale, (between + shift) * scale
    y, observed = (f + random.normal(0, noise * y.std(), len(f)) for f in (y.copy(), truth))
    return Draw(design.__name__, family.__name__, noise, x, y, queries, truth, observed)


def peer_error(d: Draw) -> float:
    """Of scikit-learn's Gaussian process with a length for each input, over the deviation."""
    kernel = ConstantKernel() * RBF(np.ones(d.x.shape[1])) + WhiteKernel(1e-2, (1e-10, 10))
    process = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=1, random_state=0
    )
    mean, deviation = d.x.mean(0), d.x.std(0)
    with warnings.catch_warnings(action="ignore"):
        process.fit((d.x - mean) / deviation, d.y)
    return relative_error(d, process.predict((d.queries - mean) / deviation))


def relative_error(d: Draw, predictions: Array) -> float:
    return float(np.sqrt(np.mean((predictions - d.truth) ** 2)) / d.y.std())


def own_error_and_coverage(d: Draw) -> tuple[float, float]:
    model = BendRegressor().fit(d.x, d.y)
    lower, upper = model.interval(d.queries, 0.95)
    covered = (lower <= d.observed) & (d.observed <= upper)
    return relative_error(d, model.predict(d.queries)), float(covered.mean())


def close_enough(error: float, peer: float) -> bool:
    return error <= 3 * peer or error < 0.01
