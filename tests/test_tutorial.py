"""The tutorial's commands run in order, and print the numbers that it quotes."""

import re
import shlex
from pathlib import Path

import driftlab
from driftlab.cli import main

TUTORIAL = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_runs_and_its_numbers_are_current(qapp, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace, printed = {}, []
    for language, code in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "text":
            assert code in printed[-1]
        elif language == "python":
            exec(code, namespace)
        else:
            for program, *arguments in map(shlex.split, code.splitlines()):
                assert program == "driftlab" and main(arguments) == 0
        printed.append(capsys.readouterr().out)
    assert set(re.findall(r"\d+\.\d+%", TUTORIAL)) <= set(re.findall(r"\d+\.\d+%", "".join(printed)))
    assert Path("policy.md").read_text(encoding="utf-8").partition("\n\n")[2] in TUTORIAL
    untitled = driftlab.load("sea.driftlab").model_copy(update={"title": "", "notes": ""})
    assert driftlab.load("sea.png") == untitled and Path("sea.pdf").stat().st_size
