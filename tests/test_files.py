"""A run's files are found only inside it, and are written whole."""

import os

import pytest

from ask.rundir import Damaged, RunDir


@pytest.fixture
def run(tmp_path):
    run = RunDir.create(tmp_path, "files", "run")
    run.write("node/answer.md", "ours")
    return run


@pytest.mark.parametrize("name", ["absent", "absent/answer.md", "node", "node/answer.md/below", "node/.hidden"])
def test_what_is_no_file_is_missing(run, name):
    assert not run.has(name)
    with pytest.raises(Damaged, match="is missing"):
        run.data(name)


@pytest.mark.parametrize("name", ["..", "../other", "node/../../other", "node/\0"])
def test_a_name_cannot_lead_outside(run, name):
    with pytest.raises(Damaged, match="leads outside"):
        run.has(name)


@pytest.mark.parametrize("moved", ["node", "node/answer.md"])
def test_a_link_that_appears_after_a_read_is_refused(run, tmp_path, moved):
    assert run.text("node/answer.md") == "ours"
    (run.path / moved).symlink_to((run.path / moved).rename(tmp_path / "outside"))
    with pytest.raises(Damaged, match="leads outside"):
        run.data("node/answer.md")
    with pytest.raises(Damaged, match="leads outside"):
        run.write("node/answer.md", "changed")


def test_a_link_that_stays_inside_is_followed(run):
    (run.path / "alias").symlink_to("node")
    assert run.text("alias/answer.md") == "ours"


def test_a_write_replaces_what_a_killed_process_with_the_same_id_left(run, tmp_path):
    (other := tmp_path / "other").write_text("theirs")
    (run.path / f"node/.answer.md.{os.getpid()}.partial").symlink_to(other)
    run.write("node/answer.md", "new")
    assert run.text("node/answer.md") == "new"
    assert other.read_text() == "theirs"
    assert [path.name for path in (run.path / "node").iterdir()] == ["answer.md"]
