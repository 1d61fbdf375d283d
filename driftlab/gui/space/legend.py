"""The legend of the space panel."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPainterPath

from driftlab.charts.chart import SpaceContents
from driftlab.core.schema import UNLABELLED
from driftlab.gui.common import theme
from driftlab.gui.space.painter import SpacePainter

_ROW, _GAP, _LONGEST = 18, 13, 150
_MOST_CLASSES = 10
_SWATCHES = {"class": 12, "examples": 22, "memory": 10, "lasting": 10, "target": 16, "wrong": 13, "more": -5}


class Entry(NamedTuple):
    kind: str
    text: str
    label: int = UNLABELLED

    @property
    def layer(self) -> str:
        """What a click on it switches off, if that is among ``LAYERS``."""
        return "memory" if self.kind == "lasting" else self.kind


class SpaceLegend:
    def __init__(self, space: SpaceContents, room: QRectF, for_print: bool) -> None:
        self._hidden = space.hidden
        self.boxes: list[tuple[QRectF, Entry]] = []
        metrics, x, y = QFontMetricsF(theme.font(12)), room.left(), room.top()
        for entry in _entries(space):
            if not (for_print and entry.layer in space.hidden):
                width = _SWATCHES[entry.kind] + 5 + min(metrics.horizontalAdvance(entry.text), _LONGEST)
                if x > room.left() and x + width > room.right():
                    x, y = room.left(), y + _ROW
                self.boxes.append((QRectF(x, y, width, _ROW), entry))
                x += width + _GAP
        self.bottom = y + _ROW

    def paint(self, brush: SpacePainter) -> None:
        for box, entry in self.boxes:
            brush.painter.setOpacity(0.35 if entry.layer in self._hidden else 1)
            _paint_swatch(brush, QRectF(box.left(), box.center().y() - 6, _SWATCHES[entry.kind], 12), entry)
            brush.text(box.adjusted(_SWATCHES[entry.kind] + 5, 0, 0, 0), entry.text, 12, ink="plain")
        brush.painter.setOpacity(1)


def _entries(space: SpaceContents) -> list[Entry]:
    scene = space.scene
    classes = scene.schema.classes
    named = (f"class {name}" if name.lstrip("-").isdecimal() else name for name in classes[:_MOST_CLASSES])
    entries = [Entry("class", name, label) for label, name in enumerate(named)]
    memories = [sight.memory for sight in scene.learners if sight.memory]
    optional = (
        (len(classes) > _MOST_CLASSES, Entry("more", f"and {len(classes) - _MOST_CLASSES:,} more")),
        ((scene.examples.labels == UNLABELLED).any(), Entry("class", "no label")),
        (True, Entry("examples", f"latest {scene.max_age:,}")),
        (memories, Entry("memory", "remembered")),
        (any(memory.lasting.any() for memory in memories), Entry("lasting", "long-term")),
        (
            scene.target,
            Entry("target", "true boundary" if scene.target and scene.target.deterministic else "Bayes boundary"),
        ),
        (scene.target, Entry("wrong", "wrong")),
    )
    return entries + [entry for applies, entry in optional if applies]


def _paint_swatch(brush: SpacePainter, box: QRectF, entry: Entry) -> None:
    middle, path = box.center(), QPainterPath()
    if entry.kind == "class":
        brush.painter.fillRect(box, brush.colour(entry.label, 0.25))
        brush.mark("dot", middle, entry.label, 3.4, 1)
    elif entry.kind == "examples":
        for offset, radius, opacity in ((-8, 2.0, 0.3), (-1, 2.6, 0.6), (7, 3.3, 1.0)):
            brush.mark("dot", middle + QPointF(offset, 0), UNLABELLED, radius, opacity)
    elif entry.kind in ("memory", "lasting"):
        brush.mark("ring" if entry.kind == "memory" else "square", middle, UNLABELLED, 4, 1)
    elif entry.kind == "target":
        path.moveTo(box.left(), middle.y())
        path.lineTo(box.right(), middle.y())
        brush.boundary(path)
    elif entry.kind == "wrong":
        path.addRect(box)
        brush.hatch(path)
        brush.outline(box)
