"""Images through the real claude, codex and `gemini --acp`, and through a small ACP agent."""

import base64
import json

import pytest

from tests.agents.seats import SDK_AGENT
from tests.support.files import images_in, picture
from tests.support.server import answer_text

IMAGES = {"shot.png": picture(), "photo.jpg": picture("JPEG", colour="red")}
SEATS = {name: {"provider": "cli", "program": name, "model": "m1"} for name in ("claude", "codex")}
SEATS["gemini"] = {"provider": "acp", "command": ["gemini", "--acp", "--model=m1"]}


@pytest.fixture
def attaching(ask):
    return [f"--attach-file={ask.write(name, data)}" for name, data in IMAGES.items()]


@pytest.mark.parametrize("seat", SEATS.values(), ids=SEATS)
def test_a_real_program_passes_the_images_on_unaltered_and_in_order(seat, real, ask, attaching):
    (temporary := ask.home / "a, b").mkdir()
    ask.roster({"seat": seat})
    real.script("m1", answer_text())
    done = ask.roundtable(*attaching, env={"TMPDIR": str(temporary)})
    assert done.json["status"] == "PASS"
    (got,) = real.received
    assert images_in(got) == list(IMAGES.values())
    assert (done.folder("seat") / "prompt.md").read_text(encoding="utf-8").strip() in "".join(got.texts)


def test_an_acp_agent_gets_the_images_if_it_takes_them_and_otherwise_no_prompt(ask, attaching):
    logs = {name: ask.home / f"{name}.log" for name in ("sees", "blind")}
    ask.roster({name: {"provider": "acp", "command": [*SDK_AGENT, name, str(log)]} for name, log in logs.items()})
    done = ask("one-shot", "What is shown?", "--yes", "--json", *attaching)
    entries = map(json.loads, logs["sees"].read_text().splitlines())
    images = next(entry["images"] for entry in entries if "images" in entry)
    assert [kind for kind, _ in images] == ["image/png", "image/jpeg"]
    assert [base64.b64decode(data) for _, data in images] == list(IMAGES.values())
    assert "cannot take images" in done.receipt("blind")["detail"]
    assert "What is shown?" not in logs["blind"].read_text()
