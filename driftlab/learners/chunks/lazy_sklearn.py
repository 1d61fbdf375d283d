"""scikit-learn, which takes a second to import and so waits until it is needed."""

import importlib
import warnings
from typing import Any


def import_sklearn(module: str) -> Any:
    # It takes a small chunk with many classes for a regression problem.
    warnings.filterwarnings("ignore", "The number of unique classes is greater than", UserWarning, "sklearn")
    return importlib.import_module(module)
