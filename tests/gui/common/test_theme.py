from PySide6.QtGui import QIcon

from driftlab.gui.common import theme


def test_a_disabled_icon_is_fainter_at_any_size():
    def strongest(size, mode):
        image = theme.icon("stop").pixmap(size, mode).toImage()
        return max(image.pixelColor(x, image.height() // 2).alpha() for x in range(image.width()))

    for size in (18, 27, 36):
        assert strongest(size, QIcon.Mode.Disabled) < strongest(size, QIcon.Mode.Normal) / 2
