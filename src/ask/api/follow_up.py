"""A follow-up: a new question for the same seats, with an earlier run's result as evidence."""

from pathlib import Path

from ask.api import compilation, history, results
from ask.records.request import Parent
from ask.request.options import RunOptions
from ask.request.subject import Subject
from ask.rundir import RunDir
from ask.workflows import registry
from ask.workflows.base import Workflow
from ask.workflows.templates import render


def follow(
    run: RunDir, subject: Subject, run_options: RunOptions, root: str | Path | None, workflow: Workflow | None = None
) -> RunDir:
    workflow, result = workflow or registry.named(registry.DEFAULT), results.sealed(run)
    if not workflow.follows_blind:
        name = "the result of an earlier panel"
        earlier = render("workflows/shared", "result.md", result=result, is_panel=registry.of(run).is_panel)
        subject.attachments.add(name, earlier)
        subject.evidence.append(name)
    request = compilation.request_of(workflow.after(subject, result), run_options, workflow, run.request)
    changes, warnings = list[str](), list[str]()
    if not workflow.follows_blind:
        changes.append("The seats saw an earlier run's result first.")
        attached = {file.path for file in request.attachments}
        if left := [file.path for file in run.request.attachments if file.path not in attached]:
            warnings.append(f"The earlier run's files are not sent again: {', '.join(left[:10])}. Use --attach-file.")
    parent = Parent(run_id=run.id, seal=run.seal(), changes=changes, new_question=True)
    request = request.model_copy(update={"parent": parent, "warnings": [*request.warnings, *warnings]})
    folder = run_options.private_root or history.root_for_child(run, root)
    return compilation.save(request, compilation.graph_of(request), folder)
