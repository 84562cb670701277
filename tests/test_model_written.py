"""Real decisions, with the replies of capable models. See tests/data/model-written/README.md."""

import re

import pytest

from tests.support import replay
from tests.support.user import ROOT


@pytest.mark.parametrize("folder", sorted(replay.DECISIONS.iterdir()), ids=lambda folder: folder.name)
def test_the_short_report_says_what_to_do_how_sure_and_who_disagrees(ask, server, folder):
    told = replay.replay(ask, server, folder).synthesis
    assert told["status"] == "PASS"
    assert len(server.received) == 6  # no answer or reading needed a repair
    shown = ask("show", "latest")
    words = " ".join(shown.out.split())
    assert len((shown.out + shown.err).splitlines()) <= 40
    assert re.match(r"Answer: .* Strength (\d of )?5 seats", words)
    assert not re.search(r"opt-\d|claim-\d", re.sub("“.*?”", "", words))  # a seat's own words are left as they are
    if told["agreement"] in ("unanimous", "majority"):
        option = next(iter(told["votes"]))
        assert words.startswith(f"Answer: {told['options'][option]}")
        for seat in told["seats"]:
            if seat["vote"] != option:
                assert seat["seat"] in words.partition(" Dissent ")[2]
            elif seat["condition"]:
                assert seat["seat"] in words.partition(" Conditions ")[2]
    else:
        assert all(" ".join(camp["stance"].split()[:3]) in words for camp in told["camps"] if not told["options"])
        assert all(seat["seat"] in words.partition(" Camps ")[2] for seat in told["seats"] if told["options"])


def test_the_readme_shows_what_a_decision_prints_and_opens_with_lines_of_its_reports(ask, server):
    replay.replay(ask, server, replay.DECISIONS / "q2")
    excerpts, *reports = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    assert ask("show", "latest").out in reports
    assert set(excerpts.splitlines()) <= set("".join(reports).splitlines())
