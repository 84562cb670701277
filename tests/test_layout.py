"""A workflow is a folder: the code outside it does not know it by name."""

import ast
from pathlib import Path

import pytest

import ask
from ask.api import compilation
from ask.request.options import RunOptions
from ask.workflows import registry
from ask.workflows.one_shot import OneShot

SOURCE = Path(ask.__file__).parent
FOLDERS = {target.partition(":")[0] for target in registry.WORKFLOWS.values()}
OWN = ("workflows/registry.py", "cli/commands/", "records/", *(f"{name[4:].replace('.', '/')}/" for name in FOLDERS))
# Each of these spells a workflow in something that has been released, or is the body of its command.
RELEASED = {
    "cli/compat.py": {"roundtable", "compete", "chain", "critique"},  # --dag-template and --workflow-mode
    "api/integrity.py": {"roundtable", "compete"},  # --mode
    "audits/evidence.py": {"roundtable", "compete", "chain"},  # the older tool's request.json
    "mcp_server/tools.py": {"roundtable", "review", "critique", "compete", "one-shot"},  # an argument of `preview`
    "panel/forms.py": {"critique"},  # a stored node's task, which is a form of reply
    "__init__.py": {"review"},  # ask.review
    "api/review.py": {"review"},  # the same
    "api/compilation.py": {"flow"},  # ask.compile(dag_file=…)
    "api/doctor.py": {"ping"},  # doctor --live
}


def workflows_named_in(code):
    found = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Constant) and node.value in registry.WORKFLOWS:
            found.add(node.value)
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module}.{each.name}." for each in node.names]
            found |= {name.split(".")[2] for name in FOLDERS if any(each.startswith(f"{name}.") for each in modules)}
    return found


@pytest.mark.parametrize(
    "code", ['if mode == "build": pass', "from ask.workflows import build", "from ask.workflows.build.plan import lock"]
)
def test_a_workflow_is_noticed_however_it_is_named(code):
    assert workflows_named_in(code) == {"build"}


def test_shared_code_names_no_workflow():
    files = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}
    named = {name: workflows_named_in(path.read_bytes()) for name, path in files.items() if not name.startswith(OWN)}
    assert {name: found for name, found in named.items() if found} == RELEASED


class Unregistered(OneShot):
    name = "unregistered"


class Undeclared(OneShot):
    def add_inputs(self, request, run_options, seating):
        return request.model_copy(update={"months": 6})


class GivenAKey(OneShot):
    def add_inputs(self, request, run_options, seating):
        return request.model_copy(update={"workflow_inputs": {"notes": ["ghp_" + "aB3x" * 9]}})


@pytest.mark.parametrize(
    ("workflow", "advice"), [(Unregistered, "registry.py"), (Undeclared, "workflow_inputs"), (GivenAKey, "holds a key")]
)
def test_a_new_workflows_mistake_is_named_before_a_run_is_made(tmp_path, workflow, advice):
    (roster := tmp_path / "roster.yaml").write_text("seats: {alpha: {base_url: 'http://127.0.0.1:1/v1', model: m}}")
    options = RunOptions(handlers=["alpha"], roster=roster)
    with pytest.raises((LookupError, TypeError, ask.BadInput), match=advice):
        compilation.compile_subject(workflow().subject("Why?", options), options, tmp_path / "runs", workflow())
    assert not (tmp_path / "runs").exists()
