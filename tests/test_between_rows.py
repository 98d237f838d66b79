"""A few of the draws that `bench/peers/run accuracy DATA between` makes by the hundred."""

import importlib


def test_default_fits_hold_between_the_rows(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench/peers")
    draws = importlib.import_module("draws")
    missed = []
    for seed in range(1000, 1020):
        problem = draws.draw(seed)
        error, coverage = draws.own_error_and_coverage(problem)
        assert error < 1, seed
        close = error < 0.01 or draws.close_enough(error, draws.peer_error(problem))
        if not close or coverage < 0.85:
            missed.append(seed)
    assert len(missed) <= 1  # 95% of the draws
