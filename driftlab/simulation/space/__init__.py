"""What the space panel shows of a run: its examples, and the regions into which learners part the inputs."""
