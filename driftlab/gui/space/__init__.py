"""The space panel: one picture, which the window and the exports both paint."""
