"""Reporting the progress of slow work, and cancelling it."""

from collections.abc import Callable

ProgressCallback = Callable[[str, float | None], None]
"""Called with the current activity, and the fraction done if that is known. It may raise ``Cancelled``."""


class Cancelled(Exception):
    """Raised inside slow work, usually by its progress callback, to abandon it."""


def no_progress(activity: str, share: float | None) -> None:
    """The callback of a caller that shows no progress."""
