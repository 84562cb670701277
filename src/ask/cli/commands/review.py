"""`ask review` has a panel look for the bugs in a change."""

from typing import Any

import click

from ask.cli import help_layout, options, output
from ask.cli.briefs import compile_brief
from ask.cli.execute import execute_and_report
from ask.key_gate import masked
from ask.records.errors import BadInput
from ask.records.result import Result
from ask.records.review import SEVERITIES, Severity
from ask.views.document import plural
from ask.workflows.review import Review, caveats, from_git, gate, posting
from ask.workflows.review.change import Target

HELP_HEADING = "Start here"
HELP_ORDER = 120

_NOT_POSTED = 4


class _ReviewCommand(help_layout.Command):
    """Click drops the `--`, which here parts the revision from the paths."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["paths"] = tuple(args[split + 1 :])
        return rest


@click.command(cls=_ReviewCommand, example="review main...HEAD --panel openrouter --fail-on high -- ':!docs'")
@click.argument("revision", metavar="[REV] [-- PATH...]", required=False)
@click.option("--staged", is_flag=True, help="Review what is staged for the next commit.")
@click.option("--patch", metavar="FILE", help="Review a diff from a file, or `-`. It needs no repository.")
@click.option("--pr", type=click.IntRange(min=1), metavar="N", help="Review a pull request, through `gh`.")
@click.option("--post", is_flag=True, help="With --pr: post the findings on it, as one review.")
@click.option("--context", type=click.Choice(["auto", "diff"]), default="auto", help="`diff` sends the diff alone.")
@click.option("--after", metavar="RUN", help="Mark which findings of that review are raised again.")
@click.option(
    "--fail-on", type=click.Choice(SEVERITIES), help="Exit 1 for a headline finding this severe, or a Reject."
)
@click.option(
    "--format", "form", type=click.Choice(["text", *Review.view.formats]), default="text", help="Default: text."
)
@options.yes
@options.detach
@options.workflow
def review(
    revision: str | None,
    paths: tuple[str, ...],
    form: str,
    fail_on: Severity | None,
    post: bool,
    yes: bool,
    detach: bool,
    as_json: bool,
    **flags: Any,
) -> int:
    """Find the bugs in a change, ranked by how many models found them.

    With no REV the change is all that you have not committed, with new files once you `git add` them. Otherwise REV
    is read as `git diff` reads it: HEAD~1, main...HEAD. Each PATH is a git pathspec, so ':!docs' leaves a folder out.
    """
    if detach and (fail_on or post or form != "text"):
        raise BadInput("--detach returns before there is a result, so it cannot go with --fail-on, --post or --format.")
    if post and not flags["pr"]:
        raise BadInput("--post needs a pull request to post on. Add --pr N.")
    if post and options.keeps_no_transcript():
        raise BadInput("--no-transcript cannot go with --post, which keeps the review on the pull request. Give one.")
    if as_json and form != "text":
        raise BadInput(f"--json and --format {form} each take all of standard output. Give one of them.")
    if not revision and len(paths) == 1 and from_git.is_revision(paths[0]):  # `review -- main` names a revision
        revision, paths = paths[0], ()
    target = Target(paths, flags.pop("staged"), flags.pop("patch"), flags.pop("pr"), flags.pop("context") != "diff")
    run = compile_brief(Review(target), revision, flags, interview=not yes)

    def report(result: Result) -> int:
        code = output.print_result(result, as_json) if form == "text" else output.print_in_format(result, form)
        if post and not _post(result, confirm=not yes):
            code = _NOT_POSTED
        if not fail_on:
            return code
        ruling = gate.rule(result.synthesis if result.seal else None, fail_on)
        output.say(f"--fail-on {fail_on} exits {ruling.exit_code}: {ruling.why}.")
        return ruling.exit_code

    declined = gate.UNKNOWN if fail_on else 0
    return execute_and_report(
        run,
        as_json=as_json,
        preview=True,
        confirm=not yes,
        detach=detach,
        report=report,
        declined=declined,
        formatted=form != "text",
    )


def _post(result: Result, *, confirm: bool) -> bool:
    """False if there was something to post and it could not be."""
    if failure := caveats.failure(result):
        output.say(f"Nothing was posted. {failure.text}")
        return False
    kept = f"The review is saved, and this prints it as a comment: {output.command('show', result.run_dir)} --format md"
    try:
        draft = posting.draft(result)
        question = f"Post a review with {plural(len(draft.new), 'new finding')} to {draft.url}?"
        if not (draft.new or draft.is_first):
            output.say(f"Nothing was posted, since this review has no finding that is new to {draft.url}")
        elif confirm and not output.confirmed(question, otherwise="There is no terminal to ask on. Add --yes."):
            output.say(f"Nothing was posted. {kept}")
        else:
            output.say(draft.post())
    except BadInput as error:
        output.say(f"The review could not be posted. {masked(str(error))}\n{kept}")
        return False
    return True
