"""Start-up, the main window and its actions."""
