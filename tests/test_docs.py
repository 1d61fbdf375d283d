"""The examples in the manual work."""

import json
import re
from pathlib import Path

import driftlab
from tests.experiments import python

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_session_example_is_valid():
    (text,) = blocks("sessions.md", "json")
    assert driftlab.Session.from_dict(json.loads(text)).names == ["naive-bayes", "DWM"]


def test_the_python_examples_run_and_their_learner_reaches_the_command_line():
    printed = python("-c", "\n".join(blocks("python.md", "python")), "list")
    errors = dict(re.findall(r"^([a-z-]+) ([\d.]+)%$", printed, re.MULTILINE))
    assert list(errors) == ["recent-mean", "weighted-majority", "dwm"]
    assert all(float(error) < 35 for error in errors.values())
    assert "Recent mean" in printed


def test_kept_results_can_be_read_without_driftlab():
    (code,) = blocks("results.md", "python")
    sample = Path(__file__).parent / "samples" / "results-1"
    printed = python("-c", code.replace("mine", sample.as_posix()))
    assert float(printed) == json.loads(sample.with_suffix(".json").read_bytes())["learners"][0]["error"]
