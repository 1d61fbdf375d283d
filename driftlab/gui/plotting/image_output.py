"""A drawing that lays itself out, as the bytes of a picture 7 inches wide."""

import re
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from driftlab.gui.common import theme

WIDTH = 756
"""In the window's units, which makes the text as large as in the figures of a run."""

_PIXELS, _DOTS_A_METRE = 2100, 11811

Paint = Callable[[QPainter], None]


def as_png(paint: Paint, size: QSize) -> bytes:
    image, file = QImage(size * (_PIXELS / WIDTH), QImage.Format.Format_RGB32), QBuffer()
    with QPainter(image) as painter:
        painter.scale(image.width() / size.width(), image.height() / size.height())
        paint(painter)
    image.setDotsPerMeterX(_DOTS_A_METRE)
    image.setDotsPerMeterY(_DOTS_A_METRE)
    image.save(file, "PNG")  # type: ignore[call-overload]
    return bytes(file.data().data())


def as_svg(paint: Paint, size: QSize, title: str, resolution: int = WIDTH // 7) -> bytes:
    picture, file = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()
    picture.setOutputDevice(file)
    picture.setTitle(title)
    picture.setDescription("Made with driftlab")
    picture.setResolution(resolution)
    picture.setSize(size)
    picture.setViewBox(QRectF(0, 0, size.width(), size.height()))
    with QPainter(picture) as painter:
        paint(painter)
    family = f'font-family="{theme.FAMILY}'
    text = bytes(file.data().data()).decode().replace(family, f"{family}, Helvetica, Arial, sans-serif")
    # XML cannot hold these, and a name from a data file may.
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text).encode()
