"""Drawing the start page over the window, and taking it away."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QToolBar, QVBoxLayout, QWidget

from driftlab.gui.common.banner import Banner
from driftlab.gui.controls.header import Header
from driftlab.gui.documents.file_actions import FileActions
from driftlab.gui.gallery.page import Gallery


class GalleryOverlay(QObject):
    """The page lies over all but the menus, so the docks keep their layout, and a run goes on behind it."""

    dismissed = Signal()

    def __init__(self, window: QMainWindow, file_actions: FileActions, header: Header, offers: Banner) -> None:
        super().__init__(window)
        self._window, self._filing, self._offers = window, file_actions, offers
        self.page: Gallery | None = None
        """Made when it is first wanted."""
        self._covered: list[QWidget] = []
        self._focus: QWidget | None = None
        self._home = header.layout() or QVBoxLayout(header)
        """Where the offers stand while the page is away."""
        self._home.addWidget(offers)
        header.message.said.connect(self._repeat)

    @property
    def is_shown(self) -> bool:
        return bool(self._covered)

    def show(self, way_back: bool = True) -> None:
        if self.is_shown:
            return
        window = self._window
        if self.page is None:
            self.page = Gallery(self._filing, window)
            self.page.left.connect(self.dismiss)
            window.installEventFilter(self)
        self._focus = window.focusWidget()
        self.page.sidebar.back.setVisible(way_back)
        self.page.sidebar.list_recent()
        self.page.message.hide()
        self.page.notices.addWidget(self._offers)
        self._fit()
        self.page.show()
        self.page.search.setFocus()
        self._cover()

    def admit(self, focus: QWidget) -> None:
        """The window has new parts. This one takes the focus as soon as they can be seen."""
        if self.is_shown:
            self._focus = focus
            self._cover()
        else:
            focus.setFocus()

    def dismiss(self) -> None:
        if not self.is_shown or self.page is None:
            return
        while self._covered:
            self._covered.pop().setEnabled(True)
        self._home.addWidget(self._offers)
        there = self._focus in self._window.findChildren(QWidget)
        (self._focus if self._focus and there else self._window).setFocus()
        self.page.hide()
        self.dismissed.emit()

    def toggle(self) -> None:
        self.dismiss() if self.is_shown else self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.LayoutRequest) and self.is_shown:
            self._fit()
        return False

    def _cover(self) -> None:
        window = self._window
        parts = window.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        self._covered = [
            one for one in parts if one is window.centralWidget() or isinstance(one, QDockWidget | QToolBar)
        ]
        # Or Tab would wander among what cannot be seen.
        for part in self._covered:
            part.setEnabled(False)
        self._fit()

    def _fit(self) -> None:
        assert self.page is not None
        menus = self._window.menuBar()
        self.page.setGeometry(self._window.rect().adjusted(0, 0 if menus.isNativeMenuBar() else menus.height(), 0, 0))
        self.page.raise_()

    def _repeat(self, text: str, level: str) -> None:
        if self.page and self.is_shown:
            self.page.message.show_message(text, level)
