"""Small neural networks, linear models and kernel models for numeric data."""

from bendfit._core import version as __version__
from bendfit._estimator import BendRegressor

__all__ = ["BendRegressor", "__version__"]
