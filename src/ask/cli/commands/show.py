"""`ask show` prints one run."""

import sys

import click

from ask import inert
from ask.api import details, history, results
from ask.cli import help_layout, options, output
from ask.records.errors import BadInput
from ask.views import details as views
from ask.views.markdown import to_markdown
from ask.views.report import as_edited
from ask.workflows import registry

HELP_HEADING = "Start here"
HELP_ORDER = 130

_FOR_PROGRAMS = ("sarif", "github", "gitlab")


@help_layout.command(example="show latest --format html > report.html")
@click.argument("name", metavar="RUN")
@click.option("--wait", type=options.number, default=0, metavar="S", help="Wait up to S seconds for it to finish.")
@click.option("--full", is_flag=True, help="Print the whole report, and not the short one.")
@click.option("--calls", is_flag=True, help="List every call, with its tokens, time and cost.")
@click.option("--failed", is_flag=True, help="List the nodes that did not pass, and why.")
@click.option("--node", metavar="ID", help="Show one node or seat: its receipt and what it wrote.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "md", "html", *_FOR_PROGRAMS]),
    default="text",
    help="Default: text. html is one self-contained file. The last three are for a review.",
)
@options.root
@options.as_json
def show(
    name: str,
    wait: float,
    full: bool,
    calls: bool,
    failed: bool,
    node: str | None,
    form: str,
    root: str | None,
    as_json: bool,
) -> int:
    """Print a run's short report, or what it has so far."""
    if calls + failed + bool(node) > 1:
        raise BadInput("--calls, --failed and --node are different views. Give one.")
    if form not in ("text", "md") and (calls or failed or node):
        raise BadInput(f"--format {form} is the whole report. Leave out --calls, --failed and --node.")
    if form in _FOR_PROGRAMS and as_json:
        raise BadInput(f"--json and --format {form} each take all of standard output. Give one of them.")
    run = history.find_ours(name, root)
    history.wait(run, wait)
    result, problem = results.checked(run)
    if problem:
        output.say(f"Warning: {problem}. Run `panel-audit` before you trust what follows.")
    is_comment = form == "md" and form in registry.of(run).view.formats
    if form in _FOR_PROGRAMS or (is_comment and not (full or calls or failed or node or as_json)):
        return output.print_in_format(result, form)
    if form == "html":
        from ask.views.html import Page, in_pieces, to_html

        page = Page(run, results.with_inputs(run, result), problem, registry.of(run).view)
        if as_json:
            output.print_json({"status": result.status, "ok": result.ok, "html": to_html(page)})
        else:
            sys.stdout.writelines(map(inert.in_html, in_pieces(page)))
            print(flush=True)
        return output.exit_code(result)
    if problem and not as_json:
        result = as_edited(result)
    if node:
        found = details.node(run, node)
        data, document = found.model_dump(mode="json"), views.node(found)
    elif calls:
        made = details.calls(run)
        data, document = {"calls": [call.model_dump(mode="json") for call in made]}, views.calls(made)
    elif failed:
        nodes = details.failed(run)
        data, document = {"failed": [each.model_dump(mode="json") for each in nodes]}, views.failed(nodes)
    elif form == "md" and not as_json:
        data, document = {}, output.document_of(result, 80)
    else:
        return output.print_result(result, as_json, full=full)

    if as_json:
        output.print_json({"status": result.status, "ok": result.ok, **data})
    elif form == "md":
        text = to_markdown(document)
        click.echo(inert.in_comment(text) if is_comment else text, nl=False)
    else:
        output.draw(document)
    return output.exit_code(result)
