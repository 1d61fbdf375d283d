"""The examples in the manual work."""

import json
import re
from pathlib import Path

import driftlab
from driftlab.core.files import RESOURCES
from tests.experiments import python

DOCS = Path(__file__).parents[1] / "docs"
README = DOCS.parent / "README.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)" ]+)[)"]', page.read_text(encoding="utf-8")):
        path, _, anchor = target.partition("#")
        yield (page.parent / (path or page.name)).resolve(), anchor


def test_every_link_leads_to_a_file_and_a_heading():
    found = [(page.name, *link) for page in (README, *DOCS.glob("*.md")) for link in links(page)]
    assert [one for one in found if not one[1].exists() or (one[2] and one[2] not in anchors(one[1]))] == []


def test_the_readme_lists_every_page():
    assert set(DOCS.resolve().glob("*.md")) <= {path for path, _ in links(README)}


def test_the_session_example_is_valid():
    text = blocks("experiments.md", "json")[0]
    assert driftlab.Session.from_dict(json.loads(text)).names == ["naive-bayes", "DWM"]


def test_kept_results_can_be_read_without_driftlab():
    (code,) = blocks("formats.md", "python")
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
