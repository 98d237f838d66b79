"""What the comparisons share: timing, tables, and running bendfit's programs."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def folder(variable: str) -> Path:
    return Path(os.environ[variable])


def current_openblas() -> dict[str, str]:
    """The environment that gives bendfit's programs the same OpenBLAS as the peers."""
    return {"LD_PRELOAD": str(folder("BENDFIT_PEERS") / "openblas/lib/libopenblas.so.0")}


def output_of(command: Sequence[object], environment: Mapping[str, str]) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env={**os.environ, **environment}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def json_of(command: Sequence[object], environment: Mapping[str, str]) -> Any:
    return json.loads(output_of(command, environment))


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """After a run to warm up. Short work is repeated within each sample."""
    first = seconds_of(work)
    if first > 5 * budget:
        return first
    repeats = max(1, int(budget / 10 / seconds_of(work))) if first < budget / 10 else 1

    def sample() -> None:
        for _ in range(repeats):
            work()

    samples = 5 if first < budget / 2 else 3
    return statistics.median(seconds_of(sample) for _ in range(samples)) / repeats


def print_table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """As Markdown."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.0f}" if 1000 <= value < 1e6 else f"{value:.3g}"
        return "" if value is None else str(value)

    keys = list(dict.fromkeys(key for row in rows for key in row))
    print(f"\n{title}\n\n| {' | '.join(keys)} |\n|{'---|' * len(keys)}")
    for row in rows:
        print(f"| {' | '.join(cell(row.get(key)) for key in keys)} |", flush=True)


def run_parts(parts: Mapping[str, Callable[[], None]], wanted: Sequence[str]) -> None:
    for name in set(wanted) - parts.keys():
        sys.exit(f"there is no part {name}; there are {', '.join(parts)}")
    for name in wanted or parts:
        parts[name]()
