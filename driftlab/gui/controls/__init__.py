"""Run controls, the time slider and the steering bar."""
