"""Fixtures for the end-to-end tests. BENDFIT_BUILD names the build folder."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
BUILD = Path(os.environ.get("BENDFIT_BUILD", ROOT / "build")).resolve()


class Program:
    """Runs bendfit in the test's own folder."""

    path = BUILD / "src/programs/cli/bendfit"

    def __call__(self, *words, status=0, stdin=None):
        done = subprocess.run([self.path, *map(str, words)], input=stdin, capture_output=True)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, **keywords):
        return json.loads(self(*words, "--json", **keywords).stdout)

    def rows(self, *words, **keywords):
        return list(csv.reader(io.StringIO(self(*words, **keywords).stdout)))

    def numbers(self, *words, **keywords):
        return np.array(self.rows(*words, **keywords)[1:], dtype=float)

    def error(self, *words, status=1, **keywords):
        return self(*words, status=status, **keywords).stderr.splitlines()[-1]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bendfit():
    return Program()


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def public():
    if "BENDFIT_DATA" not in os.environ:
        pytest.skip("BENDFIT_DATA does not name the folder of public data")
    return Path(os.environ["BENDFIT_DATA"])


@pytest.fixture
def write():
    def write_table(name, header, rows):
        np.savetxt(name, rows, delimiter=",", header=header, comments="", fmt="%.17g")
        return name

    return write_table


@pytest.fixture
def table(write):
    """data.csv: 200 rows of a, b and y = sin(2a) b + 3, with noise of deviation 0.05."""
    random = np.random.default_rng(1)
    a, b = random.uniform(0.5, 2, (2, 200))
    rows = np.c_[a, b, np.sin(2 * a) * b + 3 + random.normal(0, 0.05, 200)]
    write("data.csv", "a,b,y", rows)
    return rows


@pytest.fixture
def shell():
    def run(command, **keywords):
        done = subprocess.run(command, shell=True, capture_output=True, text=True, **keywords)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
