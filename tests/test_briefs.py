"""Briefs as people write and save them."""

import json
from pathlib import Path

import pytest

from ask.board.brief_form import typed_options
from ask.request.brief import parse
from tests.support.user import QUEUE

DATA = Path(__file__).parent / "data"


def compiled(ask, brief, *args, **options):
    done = ask("tau-dag", brief, "--json", *args, **options)
    assert done.code == 0, done.err
    request = json.loads((done.run_dir / "request.json").read_text(encoding="utf-8"))
    return request, (done.run_dir / "node-artifacts/packet/packet.md").read_bytes().decode()


def test_the_example_brief_has_three_options_a_goal_and_an_unstated_field(ask, five):
    request, packet = compiled(ask, QUEUE)
    assert len(request["brief"]["options"]) == 3
    assert "No accepted job is ever lost" in request["brief"]["immutable_goal"]
    assert "## Target files/artifacts\nnot stated" in packet
    assert "CHOICE: opt" not in packet


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("+ 10% budget\n- 5% budget", ["+ 10% budget", "- 5% budget"]),
        ("+ 10% budget\n– 5% budget", ["+ 10% budget", "– 5% budget"]),
        ("+ 10%\n+ $20", ["+ 10%", "+ $20"]),
        ("-5%\n-10%", ["-5%", "-10%"]),
        ("- 3 replicas\n- 5 replicas", ["3 replicas", "5 replicas"]),
        ("+ Redis\n+ Kafka", ["Redis", "Kafka"]),
        ("1. Redis\n2. Kafka", ["Redis", "Kafka"]),
    ],
)
def test_a_brief_and_the_boards_form_tell_a_sign_from_a_bullet_alike(typed, options):
    assert parse(f"Which?\nOptions:\n{typed}", None).options == options
    assert typed_options(typed) == options


def test_every_line_of_a_brief_reaches_every_seat(ask, server, five):
    done = ask.roundtable(brief=DATA / "headings.md")
    assert done.synthesis["goal"] == "A customer is never charged twice."
    assert list(done.synthesis["options"].values()) == [
        "Retry with an idempotency key",
        "Never retry, reconcile each night",
    ]
    text = (DATA / "headings.md").read_text()
    background = text[text.index("## Background") : text.index("\n\n**Constraints")]
    assert len(server.calls(readings=False)) == 5
    for got in server.calls(readings=False):
        assert background in got.prompt
        assert "# Design review: retries in the payment client\n\nWritten for" in got.prompt
        assert "Templates such as {{ amount }} and {% raw %} are plain text." in got.prompt
        assert "## Handlers\nnot stated" in got.prompt
        assert "## Proof boundary\na test against" in got.prompt
    assert ask("panel-audit", "latest").code == 0


@pytest.mark.parametrize("how", ["file", "piped", "fenced"])
def test_yes_and_no_in_yaml_are_words(ask, five, how):
    text = (DATA / "fields.yaml").read_text()
    name = "-" if how == "piped" else ask.write("brief.yml", f"```yaml\n{text}```\n" if how == "fenced" else text)
    brief = compiled(ask, name, stdin=text)[0]["brief"]
    assert brief["options"] == ["Yes", "No", "Behind a flag, for 5% of users"]
    assert brief["constraints"] == "- One developer\n- Three months"


def test_a_json_brief_keeps_its_unknown_keys_and_its_emoji(ask, five):
    fields = {"Objective": "Ship 🚀?", "immutable_goal": "Safe", "options": [True, 1.50], "notes": {"owner": "ops"}}
    request, packet = compiled(ask, ask.write("brief.json", json.dumps(fields, indent="\t")))
    assert (request["brief"]["objective"], request["brief"]["options"]) == ("Ship 🚀?", ["true", "1.5"])
    assert "notes:\nowner: ops" in packet


CLEAN = "Objective: Ship “it” 🚀 now?\n\nImmutable goal: Café stays open.\n\nOptions:\n- Yes\n- No\n"


@pytest.mark.parametrize(
    "saved",
    [CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.replace(" ", "\xa0")],
)
def test_line_ends_marks_and_the_locale_do_not_change_the_packet(ask, five, saved):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    wanted = compiled(ask, ask.write("clean.md", CLEAN))[1]
    assert "Ship “it” 🚀 now?" in wanted
    assert compiled(ask, "-", stdin=saved, env=ascii_only)[1] == wanted
    assert compiled(ask, saved, env=ascii_only)[1] == wanted


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Options: Redis, PostgreSQL or SQS", ["Redis", "PostgreSQL", "SQS"]),
        ("Options: Yes; No, never", ["Yes", "No, never"]),
        ("OPTIONS:\nRedis\nPostgreSQL", ["Redis", "PostgreSQL"]),
        ("**Options**\n\n* Redis\n  with AOF\n  - cheap\n* SQS\n\nBoth are fine.", ["Redis with AOF - cheap", "SQS"]),
        ("## Options\n### Redis\nIt is here.\n### SQS\n## Notes\nx", ["Redis It is here.", "SQS"]),
        ("Options:\nA) Redis\nB) SQS\n\nBackground: none", ["Redis", "SQS"]),
        ("Options:\n\nOption A: Redis\n\nOption B: SQS", ["Redis", "SQS"]),
        ("Options: none", []),
        ("Options: Redis (fast, cheap), SQS (managed or not)", ["Redis (fast, cheap)", "SQS (managed or not)"]),
        ("Options：保留、迁移。", ["保留", "迁移"]),
        ("Options:\n| Name | Cost |\n|---|---|\n| Redis | low |\n| SQS | high |", ["Redis | low", "SQS | high"]),
        ("Options:\n\n**Option A:** Redis\n\n**Option B:** SQS", ["**Option A:** Redis", "**Option B:** SQS"]),
        ("Options:\n\nOption 1 — Redis\n\nOption 2 — SQS", ["Redis", "SQS"]),
        ("Options:\n- Redis\n- SQS\n---\nSent from my phone", ["Redis", "SQS"]),
    ],
)
def test_options_are_read_however_they_are_listed(text, options):
    assert parse(f"Which?\n\n{text}", "brief.md").options == options


def test_piped_json_may_hold_a_code_fence():
    text = json.dumps({"objective": "Is\n```\nx\n```\nsafe?", "immutable_goal": "Yes"})
    assert parse(text, "Standard input").immutable_goal == "Yes"


def test_text_that_is_no_field_is_kept_out_of_the_goal_and_in_the_brief():
    brief = parse(
        "Which?\nStop condition: Safe.\n\nBackground: old.\n\nOptions:\nPick one:\n- A\n- B\n\nBoth cost.", "b.md"
    )
    assert (brief.objective, brief.immutable_goal, brief.options) == ("Which?", "Safe.", ["A", "B"])
    assert all(words in brief.other for words in ("Background: old.", "Pick one:", "Both cost."))


def test_the_goal_counts_mid_line_only_in_typed_text_and_flags_win(ask, five):
    line = "Use a cache? acceptance bar: No stale reads."
    assert compiled(ask, line)[0]["brief"]["immutable_goal"] == "No stale reads."
    assert ask("tau-dag", ask.write("brief.md", line)).code == 2
    request, packet = compiled(ask, QUEUE, "--immutable-goal", "Cheap.", "--option", "A", "--option", "B")
    assert request["brief"]["options"] == ["A", "B"]
    assert "## Immutable goal or acceptance bar\nCheap.\n" in packet


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["breif.md", "--immutable-goal", "x"], "Did you mean 'brief.md'?"),
        (["my breif.md", "--immutable-goal", "x"], "There is no file"),
        (["docs/plan", "--immutable-goal", "x"], "There is no file"),
        ([".", "--immutable-goal", "x"], "Is a directory"),
        (["", "--immutable-goal", "x"], "no objective"),
        (["utf16.md"], "UTF-8"),
        (["latin.md"], "line 2"),
        (["huge.md"], "8 MiB"),
        (["bomb.yaml"], "1 MiB"),
        (["deep.yaml"], "32 levels"),
        (["cut.yaml"], "cut.yaml, line 4: YAML would drop the text from '#42' on"),
        (["twice.yaml"], "line 2: the key 'objective' is already on line 1"),
        (["brief.md", "--option", "A", "--option", "a"], "twice"),
        (["brief.md", "--attach-file", "absent.txt"], "absent.txt"),
        (["brief.md", "--handler", "alpah"], "Did you mean 'alpha'?"),
        (["brief.md", "--handler", "opnai:gpt-5"], "Did you mean 'openai'?"),
        (["brief.md", "--panel", "startr"], "Did you mean 'starter'?"),
        (["brief.md", "--roster", "absent.yaml"], "absent.yaml"),
        (["brief.md", *["--handler", "alpha"] * 201], "limit of 200"),
        (["brief.md", "--seat-timeout", "-1"], "--seat-timeout"),
        (["brief.md", "--max-spend", "nan"], "--max-spend"),
        (["brief.md", "--synthesizer", "none", "--synthesizer", "alpha"], "none"),
        (["brief.md", "--handlr", "alpha"], "--handler"),
        (["-", "--attach-file", "-"], "both"),
    ],
)
def test_bad_input_gets_exit_2_one_message_and_no_call(ask, server, five, args, cause):
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))
    files = {
        "brief.md": CLEAN,
        "utf16.md": CLEAN.encode("utf-16"),
        "latin.md": "Which?\nCafé".encode("cp1252"),
        "huge.md": b"x" * (8 * 2**20 + 1) if "huge.md" in args else "",
        "bomb.yaml": laughs,
        "deep.yaml": "objective: " + "[" * 5000,
        "cut.yaml": "objective: Which one? #draft\noptions:\n  - 'Revert #41'\n  - Merge #42 now\n",
        "twice.yaml": "objective: a\nobjective: b\n",
    }
    for name, content in files.items():
        ask.write(name, content)
    done = ask("roundtable", *args, "--yes", "--json")
    assert (done.code, done.json["ok"]) == (2, False)
    assert cause in done.err
    assert len(done.err.splitlines()) == 1
    assert done.json["error"] in done.err
    assert not server.received
    assert not ask.runs.exists()


def test_a_brief_with_no_goal_needs_an_interview(ask, server, five):
    done = ask("tau-dag", "Should we use a cache?", "--json", "--execute")
    assert (done.code, done.json["status"]) == (2, "NEEDS_INTERVIEW")
    assert done.json["bundle"]["missing_fields"] == ["immutable_goal"]
    assert not server.received
