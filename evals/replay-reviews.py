"""Replays recorded reviews of real pull requests through `review`, and scores its headline against the known bugs.

    ./run.sh eval replay-reviews -- FILE [TOOL,TOOL,… …]

FILE maps each pull request to each tool's `true_positives`, `false_positives` and `false_negatives`. Each further
argument is a panel. With `others` in their place, random panels are scored by the merging alone, which is quicker.
"""

import json
import random
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path
from statistics import mean

from ask.workflows.review import merging
from ask.workflows.review.places import Place
from tests.review.changes import findings, review, says
from tests.support.server import ModelServer
from tests.support.user import User

PANELS = ("augment,bugbot,propel,greptile,qodo", "claude,gemini,copilot,coderabbit,baz")
PATCH = "--- a/change\n+++ b/change\n@@ -1 +1 @@\n-before\n+after\n"
OTHERS = 100


def recorded(pull_request, tool):
    """A tool's findings in sorted order, each with the known bugs that it was matched to."""
    said, found = pull_request.get(tool, {}), {}
    for each in said.get("true_positives", []):
        found.setdefault(each["matched_candidate"], set()).add(each["golden_comment"])
    for each in said.get("false_positives", []):
        found.setdefault(each["candidate"], set())
    return dict(sorted(found.items()))


def known(pull_request):
    rows = (
        row
        for tool in pull_request.values()
        for kind in ("true_positives", "false_negatives")
        for row in tool.get(kind, [])
    )
    return len({row["golden_comment"] for row in rows})


def f1(data, shown):
    """`shown` has, for each pull request, the known bugs of each finding. One that adds none is a miss."""
    found = misses = 0
    for each in shown:
        seen = set()
        for bugs in each:
            misses += bugs <= seen
            seen |= bugs
        found += len(seen)
    return 200 * found / (found + misses + sum(map(known, data)))


def of_members(data, panel):
    return {tool: f1(data, [recorded(each, tool).values() for each in data]) for tool in panel}


def replayed(ask, server, pull_request, panel):
    """Each merged finding's number of voices and known bugs, from the real command."""
    given = {f"tool-{tool}": recorded(pull_request, tool) for tool in panel}
    for seat, said in given.items():
        server.script(seat, says(*("- " + text.replace("\n", "\n  ") for text in said)))
    done = review(ask, "--patch", "-", stdin=PATCH)
    assert done.json["status"] == "PASS", done.err
    found = findings(done)
    assert sum(len(each["words"]) for each in found) == sum(map(len, given.values())), "a finding was dropped or split"

    def bugs(finding):
        words = " ".join(finding["text"].split())
        texts = given[finding["seat"]]
        return texts[min((text for text in texts if words in " ".join(text.split())), key=len)]

    return [(each["standing"], each["voices"], bugs(each)) for each in found]


def merged_alone(pull_request, panel):
    said = [(tool, text, bugs) for tool in panel for text, bugs in recorded(pull_request, tool).items()]
    likeness = merging.Likeness([merging.Said(tool, text, Place()) for tool, text, _ in said])
    groups = merging.groups(likeness, [], range(len(said)))
    return [said[likeness.most_central(group)][2] for group in groups if len({said[n][0] for n in group}) > 1]


def others(data):
    panels = random.Random(0).sample(list(combinations(sorted({tool for each in data for tool in each}), 5)), OTHERS)
    ours = [f1(data, [merged_alone(each, panel) for each in data]) for panel in panels]
    members = [of_members(data, panel).values() for panel in panels]
    wins = sum(score > max(each) for score, each in zip(ours, members, strict=True))
    print(f"Mean F1 of {OTHERS} random panels: headline {mean(ours):.1f}, best member {mean(map(max, members)):.1f},")
    print(f"average member {mean(map(mean, members)):.1f}. The headline beats the best member in {wins} of them.")


def main(path, *panels):
    data = list(json.loads(Path(path).read_bytes()).values())
    if panels == ("others",):
        return others(data)
    raised, real = Counter(), Counter()
    for panel in (each.split(",") for each in panels or PANELS):
        with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
            ask = User(folder)
            ask.roster(server.seats(*(f"tool-{tool}" for tool in panel)))
            results = [replayed(ask, server, each, panel) for each in data]
        scores = of_members(data, panel)
        scores["all findings together"] = f1(
            data, [[b for t in panel for b in recorded(each, t).values()] for each in data]
        )
        scores["our headline"] = f1(
            data, [[bugs for standing, _, bugs in each if standing == "shared"] for each in results]
        )
        print(
            f"F1 over {len(data)} pull requests",
            *(f"  {name:<24}{score:.1f}" for name, score in scores.items()),
            sep="\n",
        )
        for _, voices, bugs in (finding for each in results for finding in each):
            raised[min(voices, 3)] += 1
            real[min(voices, 3)] += bool(bugs)
    for voices, count in sorted(raised.items()):
        print(f"Raised by {voices}{' or more' * (voices == 3)}: {real[voices]} of {count} match a known bug")
    return None
