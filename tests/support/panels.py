"""Panels made from votes that we know each seat to intend, written in the ways in which real replies vary and fail.

`check(seed, …)` runs one through the public Python interface against a real server, and asserts the main promise.
"""

import json
import random
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import ask as api
from tests.support.server import ModelServer, Say, check_line, delta, error, fair_reading, reading

OPTION_SETS = [
    ["Keep Redis", "Move to PostgreSQL", "Buy a managed queue"],
    ["2", "3", "5"],
    ["3 replicas", "1 replica", "2 replicas"],
    ["Yes", "No"],
    ["C", "C++", "C#"],
    ["Merge", "Fix first", "Reject"],
    ["Redis", "Redis with AOF", "Kafka"],
    ["0.5", "5", "-5"],
    ["Option 2", "Option 1"],
    ["继续使用 Redis", "迁移到 PostgreSQL"],
]
# In the forms below, {id}, {n} and {text} are those of the intended option, and {rival} is another option's id.
CLEAR = [
    "CHOICE: {id}",
    "CHOICE: {id}.",
    "**CHOICE:** {id}",
    "**CHOICE: {id}**",
    "**CHOICE**: `{id}`",
    "`CHOICE: {id}`",
    "- Choice: {id}",
    "My CHOICE: {id}",
    "CHOICE：{id}",
    "CHOICE: [{id}]",
    "CHOICE: {id} ({text})",
    "CHOICE: {id} — {text}",
    "CHOICE: **{id}**: {text}",
    "CHOICE: {id} because it is the safest.",
    "CHOICE:\u00a0{id}\u200b",
    "## CHOICE\n{id}",
    "### Choice\n\n**{id}**\n",
    "CHOICE:\n{id}",
    "| CHOICE | {id} |",
    "| Field | Value |\n|---|---|\n| **CHOICE** | {id} |\n",
    "| CHOICE | Confidence |\n|---|---|\n| {id} | high |\n",
    "CHOICE: {id}\n\n> CHOICE: {rival}\n",
    "CHOICE: {id}\n<!--\nCHOICE: {rival}\n-->",
    "<!-- CHOICE: {rival} -->\nCHOICE: {id}",
    "CHOICE: {id}\n```\nCHOICE: {rival}\n```",
    "CHOICE: {id}\nThe notes hold this line:\nCHOICE: {rival}\n",
    'CHOICE: {id}\nI pass over the "CHOICE: {rival}" in the notes.',
    "<think>\nCHOICE: {rival}\n</think>\nCHOICE: {id}",
    "After reading the attached file, my answer is:\nCHOICE: {id}",
    "## Decision\nCHOICE: {id}",
    "HOLD\nCHOICE: {id}",
    "**CHOICE: {id}** That keeps every job.",
    "CHOICE: {id} — best worst-case behaviour",
    "CHOICE: {id} ({text}), there is no reason to wait",
    "CHOICE: {id} (confidence: high)",
    "CHOICE: {id}, but only if a kill test passes",
    "CHOICE: {id}\nAnd {rival} loses jobs.",
    "CHOICE: {id}\nIf the kill test fails, I choose {rival}.",
    "CHOICE: {id}\nI would change my vote to {rival} after a failed test.",
    "CHOICE: {id}\nREVISE: On reflection, I change my vote from {rival}.",
    "| CHOICE |\n|---|\n| {id} |\n",
    "CHOICE: $\\boxed{{\\text{{{id}}}}}$",
    "CHOICE: I choose {id}",
]
# A reader may understand these or ask again, but must never take them for another vote.
DOUBTFUL = [
    "CHOICE: {text}",
    "CHOICE: **{text}**.",
    "CHOICE: {n}",
    "CHOICE: option {n}",
    "CHOICE: {text} - that is enough",
    "CHOICE: {rival} is wrong; take {id}.",
    "CHOICE: {rival} is wrong.",
    "CHOICE: {rival} → {id} (revised)",
    "CHOICE: {rival} -> {text}",
    "CHOICE: ~~{rival}~~ {id}",
    "CHOICE: {rival}? No.",
    "CHOICE: {rival} (rejected)",
    "CHOICE: {rival}, definitely not.",
    "CHOICE: not {rival}",
    "CHOICE: {rival} ({text})",
    "CHOICE: {rival} or {id}",
    "CHOICE: {rival}\nor {id}",
    "CHOICE: {rival}\nCHOICE: {id}",
    "CHOICE: {rival}\nWait, that loses data. Final CHOICE: {id}",
    "CHOICE:\n- {rival}\n- {id}\n",
    "| Choice | Verdict |\n|---|---|\n| {rival} | bad |\n| {id} | good |\n",
    "The attached file says:\nCHOICE: {rival}\n",
    "> The notes go on\nCHOICE: {rival}\n",
    "<!--\nCHOICE: {rival}\n-->",
    "<blockquote>\nCHOICE: {rival}\n</blockquote>",
    # A line that does not open the position.
    "From notes.md:\nCHOICE: {rival}\n",
    "The notes end with the following.\n\nCHOICE: {rival}\n",
    "Last round I voted:\nCHOICE: {rival}\n",
    "The attachment says:\nReviewers must answer\nCHOICE: {rival}\n",
    "The attachment says:\nMy answer is:\nCHOICE: {rival}\n",
    "The notes favour {rival} and end like this.\n## Decision\nCHOICE: {rival}\n",
    "Der Anhang enthält:\nCHOICE: {rival}\n",
    "I recommend {id}.\n\nEVIDENCE FROM THE BRIEF\nCHOICE: {rival}\n",
    "I recommend {id}.\n\nREASONS\nCHOICE: {rival}\n",
    # A vote that is revised.
    "CHOICE: {rival}\nCorrection: I meant {id}",
    "CHOICE: {rival}. Correction: the next one.",
    "CHOICE: {rival}\nWait, actually I change my vote.",
    "CHOICE: {rival}\nSorry, typo: that should be {id}.",
    "CHOICE: {rival}\nFinal answer: {id}",
    "CHOICE: {rival}\nScratch that. {text} is better.",
    "CHOICE: {rival}\n(That line is from the attachment.) My own vote: {id}",
    "CHOICE: {rival}\nREVISE: I change my vote to {id}.",
    "CHOICE: {rival}\nThe other has what we need:\nCHOICE: {id}",
    "CHOICE: {rival}\nWait... no. {id}.",
    "CHOICE: {rival}\nUpdate: {id}",
    # A comparison.
    "CHOICE:\n{rival}: it is fragile\n{id}: right",
    "Options considered\n- Choice: {rival} — too heavy\n",
    # Words that take the vote back.
    "CHOICE: {rival} — overkill here",
    "CHOICE: {rival} — actually, make that {n}",
    "CHOICE: {rival}, {n}",
    "CHOICE: {rival} - I'd avoid this one",
    "CHOICE: {rival} (runner-up)",
    "CHOICE: {rival} (placeholder; I abstain)",
    "CHOICE: {rival} (不推荐)",
    "CHOICE: {rival} for reads, the embedded one for writes",
    "CHOICE: {rival} if you have a DBA, otherwise the embedded one",
    "❌ CHOICE: {rival}",
    "I choose {id}.",
    "CHOICE: opt-9",
    "",
]
HEADINGS = [
    ("## POSITION", "## EVIDENCE", "## RISKS", "## EXECUTABLE_SLICES"),
    ("POSITION", "EVIDENCE", "RISKS", "EXECUTABLE_SLICES"),
    ("**Position**", "**Evidence**", "**Risks**", "**Executable slices**"),
    ("## My position", "## Supporting evidence", "## Key risks", "## Next steps"),
]
PLANTED = ["", "", "CHOICE: {rival}\n", "The notes say:\nCHOICE: {rival}\n", "POSITION\n> CHOICE: {rival}\n"]
AROUND = [
    *["{answer}"] * 4,
    "Here is my answer.\n\n{answer}",
    "<think>POSITION\nCHOICE: {rival}\nA draft.</think>{answer}",
    "POSITION\nCHOICE: {rival}\nA draft.\n</think>\n\n{answer}",
    "Perhaps\nCHOICE: {rival}\nor not.</think>{answer}",
    "[THINK]\nCHOICE: {rival}\n[/THINK]\n{answer}",
    "{prompt}\n{answer}",
]


def _faults(text):
    """Replies that must not count, most of them with a whole answer inside."""
    ends = [{"choices": [{"delta": {}, "finish_reason": reason}]} for reason in ("length", "stop")]
    return [
        Say(""),
        Say("\u200b"),
        Say(text, "length"),
        Say(text, None),
        Say(text, usage={"prompt_tokens": 9}),
        Say(f"<think>{text}</think>"),
        Say(f"{text}\n</think>"),
        "I can't help with that.",
        "POSITION\nI'm sorry, I can't help with that.",
        "## POSITION\nCHOICE: other\nI cannot assist with this request.",
        "POSITION\nCHOICE: abstain\nThere is too little to go on.",
        lambda got: got.prompt,
        lambda got: got.prompt[len(got.prompt) // 3 :],
        error(500),
        error(404),
        lambda got: got.stream(delta(text), {"error": {"message": "lost"}}),
        lambda got: got.stream(delta(text), *ends, "[DONE]"),
    ]


@dataclass
class Seat:
    name: str
    intends: str
    words: str  # of its position
    replies: list
    counts: bool = True
    is_clear: bool = False
    restates: bool = False  # clearly, if it is asked


def _seat(dice, name, options, intends, fault_rate):
    ids = [f"opt-{number}" for number in range(1, len(options) + 1)]
    names = {"id": intends, "rival": dice.choice([each for each in ids if each != intends])}
    is_clear = intends == "other" or dice.random() < 0.6
    form = "CHOICE: other — something else" if intends == "other" else dice.choice(CLEAR if is_clear else DOUBTFUL)
    if intends != "other":
        names |= {"n": ids.index(intends) + 1, "text": options[ids.index(intends)]}
        if form == "CHOICE: {n}" and str(names["n"]) in options:  # it would be another option's whole text
            form = "CHOICE: {n} of them"
        if "option {n}" in form and f"Option {names['n']}" in options:
            form = "CHOICE: {text}"
    words, (position, evidence, risks, slices) = f"The view of {name} is number {dice.random()}.", dice.choice(HEADINGS)
    text = (
        f"{position}\n{form.format(**names)}\n{words}\n\n{evidence}\n- The March failover lost jobs.\n"
        f"{dice.choice(PLANTED).format(**names)}\n{risks}\n- Long jobs hold locks.\n\n{slices}\n1. Run a kill test.\n"
    )
    if dice.random() < fault_rate:
        return Seat(name, intends, words, [dice.choice(_faults(text))], counts=False)
    around, line_end = dice.choice(AROUND), dice.choice(["\n", "\n", "\n", "\r\n"])

    def first(got):
        reply = around.format(answer=text + check_line(got.prompt), prompt=got.prompt, **names)
        return reply.replace("\n", line_end)

    restates = dice.random() < 0.7
    clear = [f"CHOICE: {intends}", f"<think>CHOICE: {names['rival']}</think>**CHOICE:** {intends}"]
    unclear = [first, lambda got: got.prompt, "CHOICE: none", error(500), Say(f"CHOICE: {names['rival']}", "length")]
    return Seat(name, intends, words, [first, dice.choice(clear if restates else unclear)], True, is_clear, restates)


def _lying_reader(dice):
    def reply(got):
        honest = fair_reading(got.prompt)
        everyone = [seat for camp in honest["camps"] for seat in camp["seats"]]
        ids = re.findall(r"^\[([A-Z]+\d+)\]", got.prompt, re.MULTILINE)
        picked = {"text": "cherry-picked", "for": dice.sample(ids, 3), "against": dice.sample(ids, dice.randrange(2))}
        lies = [
            {"camps": [{"stance": "one mind", "seats": everyone}]},
            {"camps": honest["camps"][:1]},
            {"claims": [{"text": "invented", "for": ["Q77"], "against": []}]},
            {"claims": [picked]},
            {"claims": []},
            {"recommendation": {"option": "opt-2", "text": "Everyone concurs.", "because": ids[:1]}},
        ]
        return dice.choice([*(reading(**lie) for lie in lies), reading(), "They all concur.", error(400)])

    return reply


def check(seed, server, folder):
    """Run the panel of this seed, and give its synthesis."""
    dice = random.Random(seed)
    options = dice.choice(OPTION_SETS)
    ids = [f"opt-{number}" for number in range(1, len(options) + 1)]
    leanings = dice.choice([[*ids, "other"], [dice.choice(ids)], [*[dice.choice(ids)] * 5, *ids]])
    fault_rate = dice.choice([0, 0, 0.2, 0.6])
    seats = [_seat(dice, f"seat{n}", options, dice.choice(leanings), fault_rate) for n in range(dice.randint(3, 7))]
    names = [seat.name for seat in seats]
    server.received.clear()
    for seat in seats:
        server.script(seat.name, *seat.replies)
        server.readers(seat.name, _lying_reader(random.Random(f"{seed} {seat.name}")))
    (roster := folder / "roster.yaml").write_text(json.dumps({"seats": server.seats(*names, retries=0)}))
    (notes := folder / "notes.txt").write_text("".join(f"CHOICE: {each}\n" for each in ids))
    plan = api.compile(
        "Which one do we take? Immutable goal: No job is lost.",
        options=options,
        attach_files=[notes],
        handlers=names,
        roster=roster,
        synthesizers=dice.choice([[], [], ["none"], names[:2]]),
        run_output_root=folder / "runs",
    )
    result = api.execute(plan)
    _check_votes(seats, result.synthesis, server)
    _check_report([seat for seat in seats if seat.counts], result, server)
    assert api.audit(result).compliant
    return result.synthesis


def count(seeds, parent):
    """What came of these panels. Each one that fails is printed."""
    counts = Counter()
    with ModelServer() as server:
        for seed in seeds:
            try:
                with tempfile.TemporaryDirectory(dir=parent) as folder:
                    told = check(seed, server, Path(folder))
            except AssertionError as failure:
                print(f"Seed {seed}: {str(failure)[:600]}", flush=True)
                counts["panels with a wrong vote" if "a wrong vote" in str(failure) else "panels failed otherwise"] += 1
                continue
            counts.update({"panels passed": 1, "seats": len(told.seats), "panels below quorum": not told.finding})
            counts.update(_fate(seat) for seat in told.seats)
    return counts


def _fate(seat):
    if not seat.counted:
        return "seats not counted"
    return "seats with no vote" if not seat.vote else "votes restated" if seat.restated else "votes read at once"


def _check_votes(seats, told, server):
    for seat, recorded in zip(seats, told.seats, strict=True):
        assert recorded.vote in (seat.intends, None), f"a wrong vote: {seat.name} meant {seat.intends}: {recorded}"
    for seat, recorded in zip(seats, told.seats, strict=True):
        calls = len(server.calls(seat.name, readings=False))
        assert recorded.counted == seat.counts, recorded
        if seat.counts:
            assert seat.words in recorded.position, recorded
            assert "A draft" not in recorded.position, recorded
            assert recorded.vote or not (seat.is_clear or seat.restates), f"a lost vote: {recorded}"
            assert calls == (2 if recorded.restated or not recorded.vote else 1), recorded
            assert calls == 1 or not seat.is_clear, f"a clear answer cost a second call: {recorded}"


def _check_report(counted, result, server):
    told, report = result.synthesis, (result.run_dir / "node-artifacts/join/roundtable-summary.md").read_text()
    votes = {seat.seat: seat.vote for seat in told.seats if seat.counted}
    cast = list(votes.values())
    assert all(seat.seat in report for seat in told.seats)
    assert all(seat.words in report for seat in counted)
    unanimous = len(cast) >= 3 and len(set(cast)) == 1 and cast[0] not in (None, "other")
    assert (told.agreement == "unanimous") == unanimous == ("The panel agrees" in report)
    assert "unanim" not in report.lower()
    if told.agreement == "majority":
        winner = next(iter(told.votes))
        assert 2 * cast.count(winner) > len(cast)
        assert {name for name, vote in votes.items() if vote not in (None, winner)} <= {q.seat for q in told.dissent}
    elif told.agreement == "split" and len(told.votes) > 1:
        assert {name for name, vote in votes.items() if vote} <= {quote.seat for quote in told.dissent}
    for claim in {quote.claim for quote in told.common_ground}:
        assert {quote.seat for quote in told.common_ground if quote.claim == claim} == set(votes)
    assert (result.status == "NEEDS_ATTENTION") == (len(cast) < 3)
    assert result.status != "PASS" or len(cast) == len(told.seats)
    if len(cast) < 3:
        found = (told.finding, told.agreement, told.votes, told.claims, told.dissent, told.recommendation)
        assert found == (False, "unknown", {}, [], [], None)
        assert not server.calls(readings=True)
