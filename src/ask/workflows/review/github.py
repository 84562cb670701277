"""A pull request, read through the user's own `gh`."""

import os
import subprocess
from contextlib import suppress
from dataclasses import replace

from pydantic import ValidationError

from ask import process
from ask.records.base import Record
from ask.records.errors import BadInput
from ask.records.limits import MAX_INPUT_BYTES
from ask.records.review import PullRequest
from ask.repository import git
from ask.workflows.review import from_git, from_patch, left_out
from ask.workflows.review.change import Change, Target
from ask.workflows.review.diff import parse

_TIMEOUT_S = 120
_DECORATING = ("CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG")  # with these, gh colours its JSON or buries its errors


class _Viewed(Record):
    title: str
    body: str
    url: str
    baseRefOid: str
    headRefOid: str


def gh(*arguments: str, host: str | None = None) -> bytes:
    env = {name: value for name, value in os.environ.items() if name not in _DECORATING}
    env |= {"GH_HOST": host} if host else {}
    try:
        done = process.capture(["gh", *arguments], timeout=_TIMEOUT_S, env=env)
    except subprocess.TimeoutExpired as error:
        raise BadInput(f"`gh {' '.join(arguments[:2])}` got no answer in {_TIMEOUT_S} seconds.") from error
    except OSError as error:
        raise BadInput(f"A pull request needs GitHub's `gh`, which did not run ({error}). Install it.") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:500]
        raise BadInput(f"`gh {' '.join(arguments[:2])}` failed: {said}")
    return done.stdout


def read(number: int, target: Target) -> Change:
    """From this clone if it has the commits, since only then is there context to give. Nothing is fetched."""
    try:
        viewed = _Viewed.model_validate_json(gh("pr", "view", str(number), "--json", ",".join(_Viewed.model_fields)))
    except ValidationError as error:
        raise BadInput(f"`gh pr view {number}` did not print a pull request. Upgrade gh.") from error
    name = f"pull request {number}"
    if _has_commits(viewed):
        change = from_git.read(f"{viewed.baseRefOid}...{viewed.headRefOid}", target)
    else:
        patch = gh("pr", "diff", str(number), "--color", "never")
        if len(patch) > MAX_INPUT_BYTES:
            raise left_out.too_long(
                {file.path: len(file.text()) for file in parse(patch.decode(errors="replace")).files}
            )
        change = from_patch.read(name, patch, target)
        if target.with_context:
            change.context.unavailable = (
                "This folder lacks the pull request's commits or their history, so the seats get its diff and no other "
                f"code. For a better review, run `git fetch origin pull/{number}/head` in a full clone first."
            )
    if target.with_context:
        change.context.describe("the pull request's title and description", f"{viewed.title}\n\n{viewed.body}")
    return replace(change, name=name, pull_request=PullRequest(number=number, url=viewed.url, head=viewed.headRefOid))


def _has_commits(viewed: _Viewed) -> bool:
    with suppress(BadInput):
        return bool(git(from_git.top_folder(), "merge-base", "--", viewed.baseRefOid, viewed.headRefOid))
    return False
