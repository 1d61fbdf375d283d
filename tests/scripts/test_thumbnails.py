from PySide6.QtGui import QImage

import driftlab
from driftlab.gui.gallery.card import THUMBNAIL_SIZE
from scripts import thumbnails
from tests.experiments import experiment


def test_the_script_draws_only_what_is_missing(tmp_path, monkeypatch, capsys):
    bundled = {name: tmp_path / f"{name}.driftlab" for name in ("one", "two")}
    for path, learner in zip(bundled.values(), ("majority", "no-change"), strict=True):
        driftlab.save(experiment(learner), path)
    monkeypatch.setattr(thumbnails, "examples", lambda: bundled)
    monkeypatch.setattr(thumbnails, "thumbnail_path", lambda name, dark: tmp_path / f"{name}-{dark}.png")
    assert (thumbnails.main(["one"]), thumbnails.main(["--missing"])) == (0, 0)
    assert capsys.readouterr().out.split() == ["one", "two"]
    pictures = list(tmp_path.glob("*.png"))
    assert len({path.read_bytes() for path in pictures}) == 4
    assert {QImage(str(path)).size().toTuple() for path in pictures} == {THUMBNAIL_SIZE}
