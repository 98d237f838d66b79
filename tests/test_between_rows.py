"""A few of the draws that `bench/peers/run accuracy DATA between` makes by the hundred."""

import importlib

import pytest


@pytest.mark.parametrize("seed", range(1000, 1012))
def test_a_default_fit_holds_between_the_rows(root, monkeypatch, seed):
    monkeypatch.syspath_prepend(root / "bench/peers")
    draws = importlib.import_module("draws")
    problem = draws.draw(seed)
    error, coverage = draws.own_error_and_coverage(problem)
    assert error < 1
    assert error < 0.01 or draws.close_enough(error, draws.peer_error(problem))
    assert coverage >= 0.85
