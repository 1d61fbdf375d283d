"""The planner's map as a file."""

from pathlib import Path

from PySide6.QtCore import QSize, QSizeF

from driftlab.charts.planner import DriftMap
from driftlab.core.files import write_atomically
from driftlab.gui.calculator.drawing import Drawing
from driftlab.gui.common import theme
from driftlab.gui.plotting.image_output import WIDTH, as_png, as_svg

_SIZE = QSize(WIDTH, 504)


def save(drift_map: DriftMap, kind: str, path: Path, dark: bool = False) -> None:
    """Write the map as "png", "svg" or "csv"."""
    if kind == "csv":
        write_atomically(path, drift_map.csv().encode())
        return
    paint = Drawing(drift_map, QSizeF(_SIZE), theme.DARK if dark else theme.LIGHT, titled=True).paint
    write_atomically(path, as_png(paint, _SIZE) if kind == "png" else as_svg(paint, _SIZE, drift_map.title))
