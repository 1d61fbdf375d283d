"""Parameter sweeps: many runs of one session, with some of its values varied over a grid."""
