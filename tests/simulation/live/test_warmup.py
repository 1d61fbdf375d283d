import gc
import subprocess

from driftlab.simulation.live import warmup


def test_an_empty_cache_starts_a_command_that_warms_up_and_a_filled_one_does_not(tmp_path, monkeypatch):
    commands, sessions = [], []
    monkeypatch.setenv("DRIFTLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(warmup, "worker_count", lambda _: 2)
    monkeypatch.setattr(warmup, "run", sessions.append)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: commands.append(command))
    monkeypatch.setattr(gc, "disable", lambda: None)
    warmup.warm_up_in_subprocess()
    exec(commands.pop()[-1])
    assert [session.stream.kind for session in sessions] == ["sea"]
    (tmp_path / "kernels" / "compiled").touch()
    warmup.warm_up_in_subprocess()
    assert not commands
