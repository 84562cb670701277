"""A reader that leaves early, as `head` does, changes neither a command's work nor its exit code."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.server import error
from tests.support.user import QUEUE
from tests.test_batch import briefs


def start(ask, *args, **streams):
    """How Python itself ends is part of what these tests check, so each command gets a new interpreter."""
    return ask.start(*args, fresh=True, **streams)


@pytest.fixture
def closed():
    """A pipe that nobody reads."""
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("flags", [[], ["--json"], ["--format", "md"], ["--format", "html"], ["--node", "alpha"]])
@pytest.mark.parametrize("code", [0, 4])
def test_show_exits_as_the_run_did_and_says_nothing_of_the_pipe(ask, server, five, closed, flags, code):
    if code:
        server.script("echo", error(400))
    ask.roundtable()
    process = start(ask, "show", "latest", *flags, stdout=closed)
    said = process.communicate()[1].decode()
    assert process.returncode == code
    assert said == ask("show", "latest", *flags).err


def code_of(process):
    process.communicate(timeout=120)
    return process.returncode


@pytest.mark.parametrize(("command", "code"), [(["--help"], 0), (["doctor"], 0), (["show", "nothing", "--json"], 2)])
def test_other_commands_keep_their_exit_code(ask, five, closed, command, code):
    assert code_of(start(ask, *command, stdout=closed, stderr=closed)) == code


def test_an_audit_keeps_its_verdict(ask, five, closed):
    done = ask.roundtable()
    assert code_of(start(ask, "panel-audit", "latest", stdout=closed)) == 0
    (done.folder("alpha") / "response.md").write_text("Edited.")
    assert code_of(start(ask, "panel-audit", "latest", "--json", stdout=closed)) == 1


@pytest.mark.parametrize("command", [["roundtable", QUEUE], ["batch", "cases.jsonl"]])
def test_a_run_finishes_though_its_progress_cannot_be_printed(ask, five, closed, command):
    briefs(ask, 1)
    process = start(ask, *command, "--yes", "--json", stderr=closed)
    assert json.loads(process.communicate()[0])["status"] == "PASS"
    assert process.returncode == 0


def test_progress_does_not_stray_into_the_json_when_standard_error_is_closed(ask, five):
    process = start(ask, "roundtable", QUEUE, "--yes", "--json", preexec_fn=lambda: os.close(2))
    assert json.loads(process.communicate()[0])["status"] == "PASS"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
def test_on_a_full_disk_lost_progress_is_no_error_but_a_lost_report_is(ask, five):
    with Path("/dev/full").open("wb") as full:
        assert code_of(start(ask, "roundtable", QUEUE, "--yes", stderr=full)) == 0
        assert code_of(start(ask, "show", "latest", "--json", stdout=full)) == 4
