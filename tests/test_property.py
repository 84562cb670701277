"""Panels with random faults and lying readers, against a real server."""

import json
import random
import re

import pytest

import ask as api
from tests.support.server import Say, answer, answer_text, delta, error, fair_reading, reading
from tests.support.user import QUEUE

VOTES = ["opt-1", "opt-2", "opt-2", "opt-2", "opt-2", "opt-2", "opt-3", "other", None]
FAULTS = [
    Say(""),
    Say(answer_text(), "length"),
    Say(answer_text(), None),
    Say(answer_text(), usage={"prompt_tokens": 9}),
    Say(f"<think>{answer_text()}</think>"),
    "I can't help with that.",
    answer("abstain"),
    error(500),
    error(404),
    lambda got: got.stream(delta(answer_text()), {"error": {"message": "lost"}}),
]


def lying_reader(dice):
    def reply(got):
        honest = fair_reading(got.prompt)
        everyone = [seat for camp in honest["camps"] for seat in camp["seats"]]
        ids = re.findall(r"^\[([A-Z]+\d+)\]", got.prompt, re.MULTILINE)
        lies = [
            {"camps": [{"stance": "one mind", "seats": everyone}]},
            {"camps": honest["camps"][:1]},
            {"claims": [{"text": "invented", "for": ["Q77"], "against": []}]},
            {
                "claims": [
                    {
                        "text": "cherry-picked",
                        "for": dice.sample(ids, 3),
                        "against": dice.sample(ids, dice.randrange(2)),
                    }
                ]
            },
            {"claims": []},
            {"recommendation": {"option": "opt-3", "text": "Everyone concurs.", "because": ids[:1]}},
        ]
        return dice.choice([*(reading(**lie) for lie in lies), reading(), "They all concur.", error(400)])

    return reply


@pytest.mark.parametrize("seed", range(120))
def test_no_seat_is_dropped_no_agreement_is_faked_and_nothing_is_found_below_quorum(tmp_path, server, seed):
    dice = random.Random(seed)
    names = [f"seat{number}" for number in range(dice.randint(3, 9))]
    fault_rate, choices = dice.choice([0, 0.2, 0.6]), dice.choice([VOTES, ["opt-2"], ["opt-2"] * 6 + [None, "other"]])
    counted = {}
    for name in names:
        server.readers(name, lying_reader(random.Random(f"{seed} {name}")))
        if dice.random() < fault_rate:
            server.script(name, dice.choice(FAULTS))
        else:
            counted[name] = (dice.choice(choices), f"The view of {name} is number {dice.random()}.")
            server.script(name, answer(*counted[name]))
    roster = tmp_path / "roster.yaml"
    roster.write_text(json.dumps({"seats": server.seats(*names, retries=0)}))
    readers = dice.choice([[], ["none"], names[:2]])

    result = api.execute(
        api.compile(QUEUE, handlers=names, roster=roster, synthesizers=readers, run_output_root=tmp_path)
    )

    told, report = result.synthesis, (result.run_dir / "node-artifacts/join/roundtable-summary.md").read_text()
    assert {seat.seat: (seat.vote, seat.position) for seat in told.seats if seat.counted} == counted
    assert all(name in report for name in names)
    assert all(position in report for _, position in counted.values())

    votes = [vote for vote, _ in counted.values()]
    unanimous = len(counted) >= 3 and len(set(votes)) == 1 and votes[0] not in (None, "other")
    assert (told.agreement == "unanimous") == unanimous == ("The panel agrees" in report)
    assert "unanim" not in report.lower()
    if told.agreement == "majority":
        winner = next(iter(told.votes))
        assert 2 * votes.count(winner) > len(votes)
        assert {name for name, (vote, _) in counted.items() if vote not in (None, winner)} <= {
            q.seat for q in told.dissent
        }
    for claim in {quote.claim for quote in told.common_ground}:
        assert {quote.seat for quote in told.common_ground if quote.claim == claim} == set(counted)

    assert (result.status == "NEEDS_ATTENTION") == (len(counted) < 3)
    assert result.status != "PASS" or len(counted) == len(names)
    if len(counted) < 3:
        assert (told.agreement, told.votes, told.claims, told.dissent, told.recommendation) == (
            "unknown",
            {},
            [],
            [],
            None,
        )
        assert not server.calls(readings=True)
    assert api.audit(result).compliant
