"""``driftlab bound`` and ``driftlab plan``"""

from collections.abc import Iterable
from pathlib import Path

import click

from driftlab.charts.planner import planner_chart
from driftlab.charts.tables import Column
from driftlab.cli.options import OUT, require_outputs
from driftlab.cli.terminal import echo, print_json, print_table
from driftlab.core.errors import InputError
from driftlab.core.files import write_atomically
from driftlab.theory.calculator import TOPICS, find
from driftlab.theory.calculator.formula import Formula, format_exact
from driftlab.theory.calculator.planner import SETTING, Plan


@click.command("bound", add_help_option=False)
@click.argument("name", metavar="[ID]", required=False)
@click.argument("assignments", metavar="[NAME=VALUE ...]", nargs=-1)
@click.option("-h", "--help", "explain", is_flag=True, help="Explain the formula ID, or show this message.")
@click.pass_context
def bound_command(context: click.Context, name: str | None, assignments: tuple[str, ...], explain: bool) -> None:
    """Print the value of one formula, or with no ID list them all.

    A list is separated by commas. For example: driftlab bound hoeffding m=1000 delta=0.05
    """
    if name is not None:
        formula = find(name)
        echo(_explanation(formula) if explain else format_exact(formula.evaluate(_parse_assignments(assignments))))
    elif explain:
        echo(context.get_help())
    else:
        rows = [
            ["" if index else topic, formula.id, formula.title, " ".join(each.name for each in formula.arguments)]
            for topic, formulas in TOPICS.items()
            for index, formula in enumerate(formulas)
        ]
        print_table([Column(title, "", numeric=False) for title in ("Topic", "ID", "Formula", "Arguments")], rows)


@click.command("plan")
@click.argument("assignments", metavar="d=N eps=ERROR", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every digit.")
@click.option("--csv", type=OUT, metavar="OUT", help="Write the curves.")
@click.option("--png", type=OUT, metavar="OUT", help="Write the plot of drift rate against target error.")
@click.option("--svg", type=OUT, metavar="OUT", help="Write the plot as vectors.")
@click.option("--dark", is_flag=True, help="Draw the plot on a dark background.")
def plan_command(
    assignments: tuple[str, ...], as_json: bool, csv: Path | None, png: Path | None, svg: Path | None, dark: bool
) -> None:
    """Say how much drift allows an error under eps.

    The class has VC dimension d. For example: driftlab plan d=4 eps=0.05
    """
    plan = Plan.parse(_parse_assignments(assignments))
    require_outputs((csv,), (png, svg), {})
    if csv:
        write_atomically(csv, planner_chart(plan).csv().encode())
    if png or svg:
        from driftlab.gui.app.application import start_without_display
        from driftlab.gui.calculator.plot import PlannerFigure

        start_without_display()
        for kind, path in (("png", png), ("svg", svg)):
            if path:
                PlannerFigure(planner_chart(plan), dark).save(kind, path)
    print_json(plan.to_dict()) if as_json else echo(_report(plan))


def _report(plan: Plan) -> str:
    page = click.HelpFormatter()
    for finding in plan.findings():
        page.write_text(f"{finding.title}: {finding.condition}")
        with page.indentation():
            page.write_text(finding.explanation)
        page.write_paragraph()
    page.write_text(SETTING)
    return page.getvalue().rstrip()


def _parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} is not of the form name=value")
        if name in texts:
            raise InputError(f"{name!r} is given twice")
        texts[name] = text
    return texts


def _explanation(formula: Formula) -> str:
    page = click.HelpFormatter()
    for paragraph in (f"{formula.id}: {formula.title}", formula.meaning, formula.validity.value):
        page.write_paragraph()
        page.write_text(paragraph)
    with page.section("Arguments"):
        page.write_dl([(argument.name, argument.description) for argument in formula.arguments])
    example = " ".join(f"{argument.name}={argument.example}" for argument in formula.arguments)
    for heading, lines in (("LaTeX", formula.latex), ("Example", [f"driftlab bound {formula.id} {example}"])):
        with page.section(heading):
            page.write("".join(f"  {line}\n" for line in lines))
    with page.section("Source"):
        page.write_text(formula.citation)
    return page.getvalue().rstrip()
