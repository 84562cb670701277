"""A follow-up: a new question for the same seats, with an earlier run's result as evidence."""

from pathlib import Path

from ask.api import closing, compiling, history
from ask.records.request import Parent
from ask.request import compiler
from ask.request.compiler import Subject, Wanted
from ask.rundir import RunDir
from ask.workflows.templates import render


def follow(run: RunDir, subject: Subject, wanted: Wanted, root: str | Path | None) -> RunDir:
    name = "the result of an earlier panel"
    subject.attachments.add(name, render("workflows/roundtable", "result.md", result=closing.sealed(run)))
    subject.evidence.append(name)
    request = compiler.build(subject, wanted, run.request)
    attached = {file.path for file in request.attachments}
    left = [file.path for file in run.request.attachments if file.path not in attached]
    unsent = f"The earlier run's files are not sent again: {', '.join(left[:10])}. Use --attach-file."
    request = request.model_copy(
        update={
            "parent": Parent(run_id=run.id, seal=run.seal(), changes=["The seats saw an earlier run's result first."]),
            "warnings": [*request.warnings, *([unsent] if left else [])],
        }
    )
    return compiling.save(request, compiling.graph_of(request), history.root_for_child(run, root))
