"""Importing scikit-learn only when it is needed, since that takes a second."""

import importlib
import warnings
from typing import Any


def import_sklearn(module: str) -> Any:
    # scikit-learn mistakes a small chunk with many classes for a regression problem.
    warnings.filterwarnings("ignore", "The number of unique classes is greater than", UserWarning, "sklearn")
    return importlib.import_module(module)
