"""What a report says of a build."""

import shlex
from pathlib import Path

from ask.records.build import Build, Criterion, Criticism
from ask.records.command import CommandRun
from ask.records.synthesis import Synthesis
from ask.views import document as d
from ask.views import history
from ask.views.short_report import excerpt
from ask.views.workflow_view import Rows, WorkflowView

_STYLES: dict[str, d.Style] = {"success": "good", "planned": "good", "fine": "good", "concern": "warn"}


class BuildView(WorkflowView):
    is_advice = False
    shows_unreached_nodes = False  # its graph is its worst case, most of which is never reached
    runs_model_code = True

    def meaning(self, synthesis: Synthesis) -> str:
        return "Code decided this. Nothing is merged: read the change first."

    def result(self, synthesis: Synthesis) -> Rows:
        return _result(synthesis.build) if synthesis.build else []

    def next_step(self, synthesis: Synthesis) -> d.Document:
        build = synthesis.build
        if not (build and build.commits and build.commits[-1].changes):
            return []
        if build.in_repository:
            return [d.Paragraph(["Read the change before you merge it:"]), d.Verbatim(_git_commands(build)[0])]
        return list(_how_to_apply(build.commits[-1].patch, build.folder))

    def record_sections(self, synthesis: Synthesis) -> d.Blocks:
        return _sections(synthesis.build) if synthesis.build else iter(())


def _result(build: Build) -> Rows:
    rows: Rows = [("Build", [d.Span(build.outcome.upper(), _STYLES.get(build.outcome, "bad"))])]
    if blocker := next((each for each in build.problems if each.open), None):
        rows.append(("Blocker", [f"{blocker.id}: ", *d.quoted(blocker.text)]))
    if build.passes and not build.commits:
        rows.append(("Plan", excerpt(build.passes[-1].proposal.plan)))
        rows += [("Criteria", d.words(each.text)) for each in build.criteria if not build.tests]
    if build.tests:
        rows.append(("Tests", [", then ".join(each.ending for each in build.tests), ": ", _command(build)]))
        doubted = [each.id for each in build.criteria if each.doubt]
        proven = f"{len(build.criteria) - len(doubted)} of {len(build.criteria)} have a checked citation"
        rows.append(("Criteria", [proven, d.Span(f". Not proven: {d.listed(doubted)}", "bad") if doubted else ""]))
    if build.commits:
        last = build.commits[-1]
        where = [" on ", d.Span(last.branch, "code")] if build.in_repository else [" in a copy"]
        rows.append(("Change", [d.plural(len(last.changes), "file"), *where]))
        if last.tests_changed:
            rows.append(
                ("Look at", [d.Span("It changed the tests or their set-up: ", "warn"), d.listed(last.tests_changed)])
            )
    if count := len(_disputes(build)):
        rows.append(
            ("Disputed", [f"The proposer did not fix {d.plural(count, 'problem')}; the whole report has both sides."])
        )
    return rows


def _sections(build: Build) -> d.Blocks:
    yield from d.section("Criticisms that were not fixed", [_criticism(each) for each in _disputes(build)], 2)
    if build.criteria:
        yield d.Heading("The locked criteria")
        yield d.Items([_criterion(each, validated=bool(build.tests)) for each in build.criteria])
        yield d.Paragraph([d.faint(f"Locked as sha256 {build.criteria_sha256}")])
    yield from _work(build)
    yield from _plans(build)
    yield d.Heading("Roles")
    yield d.Rows([(role.capitalize(), [seat]) for role, seat in build.roles.items()])


def _command(build: Build) -> d.Span:
    return d.Span(build.test_command or "", "code")


def _disputes(build: Build) -> list[Criticism]:
    return [each for each in build.problems if each.open or not each.answer or each.answer.status != "fixed"]


def _criticism(problem: Criticism) -> d.Item:
    marks = f" ({problem.severity}{', open' if problem.open else ''})"
    answer = problem.answer
    reply: d.Line = [f"The proposer, {answer.status}: ", *d.quoted(answer.reason)] if answer else ["Not answered."]
    return d.Item([d.strong(problem.id), marks, " The critic: ", *d.quoted(problem.text)], [reply])


def _criterion(criterion: Criterion, *, validated: bool) -> d.Item:
    children: list[d.Line] = []
    if validated and criterion.doubt:
        children.append([d.Span(f"Not proven: {criterion.doubt}.", "bad")])
    if finding := criterion.finding:
        children += [["The validator: ", *d.quoted(finding.reason)]] if finding.reason else []
        if (cited := finding.citation) and not criterion.doubt:
            place = f"{cited.file}:{cited.line}" if cited.file else f"line {cited.line} of the test output"
            children.append([d.Span("Checked", "good"), f" at {place}: ", d.Span(cited.quote.strip(), "code")])
    return d.Item([d.strong(criterion.id), " ", *d.words(criterion.text)], children)


def _work(build: Build) -> d.Blocks:
    if not build.commits:
        return
    last = build.commits[-1]
    yield d.Heading("The change")
    flag = d.Span(" (a test, or its set-up)", "warn")
    changes = last.changes.items()
    items = [
        d.Item([d.Span(path, "code"), f" {how}", flag if path in last.tests_changed else ""]) for path, how in changes
    ]
    yield d.Items(items) if items else d.Paragraph(["No file was changed."])
    if build.in_repository:
        yield d.Paragraph(["Nothing has been merged. To read it, merge it, or discard it:"])
        yield d.Verbatim("\n".join(_git_commands(build)))
    elif last.changes:
        yield from _how_to_apply(last.patch, build.folder)
    tests: list[CommandRun | None] = [*build.tests, None]
    for number, (commit, test) in enumerate(zip(build.commits, tests, strict=False), 1):
        yield d.Heading(f"Attempt {number}: {commit.commit[:10]}", 3)
        yield d.Quotation(["The engineer:"], commit.summary)
        if test:
            yield d.Paragraph([_command(build), d.Span(f" {test.ending}", "good" if test.exit_code == 0 else "bad")])
            yield from history.output(test.output)


def _git_commands(build: Build) -> list[str]:
    """To read the change, to merge it and to discard it."""
    branch = build.commits[-1].branch
    verbs = (f"diff {build.commits[0].parent[:12]} {branch}", f"merge {branch}", f"branch -D {branch}")
    return [f"git -C {shlex.quote(build.folder or '')} {verb}" for verb in verbs]


def _how_to_apply(patch: str, folder: str | None) -> d.Blocks:
    # Without GIT_DIR, git would find any repository above the folder, and skip every file without a word.
    command = "GIT_DIR=/dev/null git apply --whitespace=nowarn"
    if folder:
        command = f"(cd {shlex.quote(folder)} && {command})"
    where = "" if folder else ", run this in an empty folder"
    stored = "" if Path(patch).is_absolute() else " The patch's path starts at the run's folder."
    yield d.Paragraph([f"It exists only in this run, so deleting the run discards it.{stored} To take it{where}:"])
    yield d.Verbatim(f"{command} < {shlex.quote(patch)}")


def _plans(build: Build) -> d.Blocks:
    for number, each in enumerate(build.passes, 1):
        yield d.Heading(f"Proposal {number}")
        yield d.Quotation(["The proposer:"], each.proposal.plan)
        stated = [
            d.Item([d.strong(name.replace("_", " ")), ": ", *d.words(t)]) for name, t in each.proposal.stated.items()
        ]
        yield from d.section("It states", stated)
        if each is not build.passes[-1] or not build.criteria:
            yield from d.section("Its criteria", [d.Item(d.words(text)) for text in each.proposal.criteria])
        judged = f"says {each.verdict.replace('_', ' ')}" if each.verdict else "has not judged this one"
        yield d.Paragraph([f"The critic {judged}."])
        if each.problems:
            yield d.Items([*map(_criticism, each.problems)])
        marks = [
            d.Item(
                [d.Span(m.mark.replace("_", " "), _STYLES.get(m.mark, "faint")), " ", *d.words(item)],
                [d.quoted(m.reason)],
            )
            for item, m in each.checklist.items()
        ]
        yield from d.section("The checklist", marks)
