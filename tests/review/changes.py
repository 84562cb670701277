"""A small repository with a change in it, and scripted reviewers."""

import json

from tests.support.builders import repository
from tests.support.server import check_line, fair_reading

PAY = '''"""Takes payments."""

from uuid import uuid4

LIMIT = 3


def charge(gateway, amount):
    key = uuid4()
    for attempt in range(LIMIT):
        try:
            return gateway.send(amount, key)
        except TimeoutError:
            continue
    raise RuntimeError("the gateway did not answer")


def refund(gateway, amount):
    return gateway.send(-amount, uuid4())
'''
CHANGED = PAY.replace(
    "    key = uuid4()\n    for attempt in range(LIMIT):\n", "    for attempt in range(LIMIT):\n        key = uuid4()\n"
)
SHOP = "from pay import charge\n\n\ndef checkout(cart):\n    return charge(cart.gateway, cart.total)\n"

TWICE = [
    "The retry makes a new idempotency key, so a time-out charges twice.",
    "Each attempt gets a fresh key, and the gateway charges again after a timeout.",
    "Moving uuid4 into the loop defeats idempotency: customers can be double charged on retry.",
]
BUG = [f"- [high] src/pay.py:10 {text}\n  `key = uuid4()`" for text in TWICE]
FALSE = "- [critical] src/pay.py:19 A refund sends a negative amount, which the gateway rejects."


def start(ask, **more):
    repository(ask, {"src/pay.py": PAY, "src/shop.py": SHOP, **more})
    ask.write("src/pay.py", CHANGED)


def says(*findings, vote="opt-2"):
    def reply(got):
        listed = "\n".join(findings) or "None."
        body = (
            f"POSITION\nCHOICE: {vote}\nThat is what {got.model} makes of it.\n\nFINDINGS\n{listed}\n\nQUESTIONS\nNone."
        )
        return f"{body}\n\n{check_line(got.prompt)}"

    return reply


def seat(server, **replies):
    """The five seats find nothing and vote to merge, but for those that are given a reply."""
    for name in ("alpha", "bravo", "charlie", "delta", "echo"):
        server.script(name, replies.get(name, says(vote="opt-1")))


def usual(server):
    """Three find the bug, and one has a false finding."""
    seat(server, alpha=says(FALSE), bravo=says(BUG[0]), charlie=says(BUG[1]), delta=says(BUG[2]))


def reads(*claims):
    """A reading whose claims are each a list of words that pick out statements, and then its other keys."""

    def reply(got):
        def having(words):
            lines = (line for line in got.prompt.split("\n") if line.startswith("[") and words in line)
            return [line[1 : line.index("]")] for line in lines]

        made = [
            {"text": "A bug.", "for": [n for words in picks for n in having(words)], **more} for picks, more in claims
        ]
        return json.dumps(fair_reading(got.prompt) | {"claims": made})

    return reply


def review(ask, *args, reader="none", **options):
    return ask("review", "--yes", "--json", "--synthesizer", reader, *args, **options)


def findings(done):
    return done.synthesis["review"]["findings"]


def unreviewed(done):
    return {each["path"]: each["why"] for each in done.synthesis["review"]["not_reviewed"]}
