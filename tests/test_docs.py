"""The examples in the manual work."""

import json
import re
from pathlib import Path

import driftlab
from driftlab.files import RESOURCES
from tests.experiments import python

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_session_example_is_valid():
    (text,) = blocks("sessions.md", "json")
    assert driftlab.Session.from_dict(json.loads(text)).names == ["naive-bayes", "DWM"]


def test_kept_results_can_be_read_without_driftlab():
    (code,) = blocks("results.md", "python")
    sample = Path(__file__).parent / "samples" / "results-1"
    printed = python("-c", code.replace("mine", sample.as_posix()))
    assert float(printed) == json.loads(sample.with_suffix(".json").read_bytes())["learners"][0]["error"]


def test_the_python_examples_run():
    printed = python("-X", "utf8", "-c", "\n".join(blocks("python.md", "python")))
    assert re.search(r"^0.2 naive-bayes 2\d\.\d%$", printed, re.MULTILINE)
    assert "kappa" in printed and "measured" in printed


def test_the_plug_ins_shown_are_those_that_are_shipped():
    shipped = [path.read_text(encoding="utf-8") for path in sorted((RESOURCES / "plugins").glob("*.py"))]
    assert blocks("extending.md", "python")[:2] == shipped


def test_the_adapter_examples_run():
    (text,) = blocks("extending.md", "json")
    assert driftlab.run("sea", learners=json.loads(text), length=40).summary()["failure"].is_null().all()


def test_the_sweep_examples_are_valid_and_run():
    (text,) = blocks("sweeps.md", "json")
    driftlab.SweepResult.pending(driftlab.Session.from_dict(json.loads(text))).grid.check()
    quiet, noisy = re.findall(r"([\d.]+)%", python("-c", *blocks("sweeps.md", "python")))
    assert float(quiet) < float(noisy)
