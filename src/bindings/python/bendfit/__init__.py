"""Small neural networks, linear models and kernel models for numeric data."""

# NumPy must load its own OpenBLAS first. Under conda it would get the system's, and crash.
import numpy  # noqa: F401

from bendfit._classifier import BendClassifier
from bendfit._core import version as __version__
from bendfit._effect import Effect
from bendfit._estimator import BendRegressor

__all__ = ["BendClassifier", "BendRegressor", "Effect", "__version__"]
