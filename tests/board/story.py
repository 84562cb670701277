"""A scripted panel that writes as large models do, and splits. It is the one in the README's picture."""

import json
import re

from tests.support.server import check_line

SEATS = ("alpha", "bravo", "charlie", "delta", "echo")
LENSES = dict(zip(SEATS, ("risk", "simplicity", "operations", "cost", "speed"), strict=True))

BLIND = {
    "alpha": """## POSITION
CHOICE: opt-2
Move the queue into PostgreSQL. It is the only option in which a job is accepted in the same transaction as the \
invoice that causes it, so there is no moment at which one exists without the other.

## EVIDENCE
- The March failover lost 1,900 e-mails **because Redis ran without persistence**, and nothing has changed since.
- 40 jobs a second is far below what `SKIP LOCKED` sustains on a database that sits at 20% CPU.
- The claim query is short:

  ```sql
  UPDATE jobs SET leased_until = now() + interval '2 minutes'
  WHERE id = (SELECT id FROM jobs WHERE leased_until < now() ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 1)
  RETURNING *;
  ```

How the options meet the goal:

| option | loses no job | one person on call |
|---|:-:|--:|
| Redis with AOF | up to a second is lost on failover | two systems |
| PostgreSQL | yes, with the tested backups | one system |
| managed queue | yes | not before July |

## RISKS
1. A 20-minute job that holds its transaction open stops vacuum, and the jobs table bloats. Use a lease.
2. The strongest argument against: the queue and the product then fail together.

## QUESTIONS
- Are the jobs safe to run twice?

## EXECUTABLE_SLICES
1. **Kill test.** Owner: the on-call developer. Command: `make kill-test`. Acceptance: 10,000 jobs enqueued, the \
primary killed twice, none lost. Proof boundary: says nothing of load.
""",
    "bravo": """## POSITION
CHOICE: opt-2
PostgreSQL. Three developers should run one stateful system, not two, and this one already has tested backups.

## EVIDENCE
The loss in March came from running without persistence. Turning on AOF would not close the gap, since replication \
is asynchronous and a promoted replica can lack writes that the primary had acknowledged. That is a property of the \
design and not of its settings, so no amount of tuning makes "no accepted job is ever lost" true of it. By contrast \
a committed row survives whatever the business data survives, and is restored by a drill that the team already runs. \
The load is modest: at 40 jobs a second the database will hardly notice. Even ten times that is routine.

## RISKS
- Polling adds up to a second of delay unless the workers also `LISTEN`.

## QUESTIONS
- Are the jobs safe to run twice?

## EXECUTABLE_SLICES
1. Move the invoice e-mails alone behind a flag, and compare counts for a week.
""",
    "charlie": """## POSITION
CHOICE: opt-2
CONDITION: Every job must be made safe to run twice.
Use PostgreSQL, with leases and not held locks, and keep Redis only as a cache.

## EVIDENCE
- March was a matter of missing persistence, and it took a customer to notice.
- AOF still loses acknowledged writes when a replica is promoted.
- At three in the morning, `SELECT * FROM jobs` is a better tool than any queue's console.

## RISKS
- Long jobs hold back vacuum if the lock is kept for the whole run.
- Restoring a backup also restores jobs that have already run, so invoices would be sent twice.

## QUESTIONS
- Is the PostgreSQL replica synchronous?

## EXECUTABLE_SLICES
1. Add an alert on the age of the oldest waiting job.
""",
    "delta": """## POSITION
CHOICE: opt-1
Keep Redis and turn on persistence. A migration costs three developers a month, and puts twenty-minute jobs on the \
database that serves your customers, to mend what is one line of configuration.

## EVIDENCE
- The March loss is fully explained by persistence being off.
- With `appendfsync always` and `WAIT 1`, Redis loses no acknowledged job.
- Nobody has load-tested PostgreSQL with queue traffic, and 20% CPU says nothing of write amplification.

## RISKS
- Dead rows from a busy queue pile up behind any long transaction.

## QUESTIONS
- How many job types use features of the present library?

## EXECUTABLE_SLICES
1. Turn on AOF in staging and repeat the March failover.
""",
    "echo": """## POSITION
CHOICE: opt-1
Mend Redis this week, and decide on a migration in July, when a managed queue is possible too.

## EVIDENCE
- Persistence was off in March. It can be on by Friday.
- Once AOF is on, a failover should lose nothing that matters.

## RISKS
- A stopgap tends to become permanent.

## QUESTIONS
- None.

## EXECUTABLE_SLICES
1. Set `appendonly yes`, and restart the replica first.
""",
}
# In the second round echo is persuaded, and the others hold.
REVISED = """## POSITION
CHOICE: opt-2
REVISE: I had not counted on asynchronous replication. If a failover can drop a job, the goal rules Redis out.

## EVIDENCE
- Persistence was off in March, but that was only half of the fault.
- AOF does not help a replica that never got the write.

## RISKS
- The migration may take longer than a month.
"""
# Each claim, whether the decision turns on it, and words from the statements that are for it and against it.
CLAIMS = [
    (
        "With persistence on, Redis can still lose an accepted job in a failover.",
        True,
        ["Redis with AOF", "would not close the gap", "AOF still loses", "AOF does not help"],
        ["appendfsync always", "Once AOF is on"],
    ),
    (
        "PostgreSQL has room for 40 jobs a second.",
        True,
        ["far below what", "will hardly notice"],
        ["Nobody has load-tested"],
    ),
    ("Restoring a backup would send invoices twice.", False, ["Restoring a backup"], []),
    (
        "The March loss came from running without persistence.",
        False,
        ["March failover lost", "loss in March", "March was a", "March loss is", "off in March"],
        [],
    ),
    ("Long jobs can stop vacuum and bloat the table.", False, ["stops vacuum", "hold back vacuum", "Dead rows"], []),
]

FOR_POSTGRESQL = [text for text, *_ in CLAIMS[:2]]
RISKS = {"Long jobs stop vacuum, and the jobs table bloats.": ["stops vacuum", "hold back vacuum", "Dead rows"]}
QUESTIONS = {"Are the jobs safe to run twice?": ["safe to run twice?"]}


def _reading(got):
    votes = dict(re.findall(r"^### Seat (\w+) \(voted (.+)\)$", got.prompt, re.MULTILINE))
    statements = dict(re.findall(r"^\[([A-Z]+\d+)\] (.*)$", got.prompt, re.MULTILINE))

    def saying(phrases):
        return [name for name, text in statements.items() if any(words in text for words in phrases)]

    stances = {"opt-1": "Mend Redis", "opt-2": "Move to PostgreSQL"}
    advice = (
        "Move the queue into PostgreSQL with leases, starting with the invoice e-mails. Only that meets the goal by "
        "design. Turn on Redis persistence today as a stopgap."
    )
    return json.dumps(
        {
            "camps": [{"stance": text, "seats": [s for s in votes if votes[s] == v]} for v, text in stances.items()],
            "claims": [
                {"text": text, "load_bearing": bears, "for": saying(pro), "against": saying(con)}
                | {"favours": "opt-2" if text in FOR_POSTGRESQL else None}
                for text, bears, pro, con in CLAIMS
                if saying(pro)
            ],
            "risk_groups": [{"text": text, "statements": saying(words)} for text, words in RISKS.items()],
            "question_groups": [{"text": text, "statements": saying(words)} for text, words in QUESTIONS.items()],
            "recommendation": {"option": "opt-2", "text": advice, "because": saying(["same transaction"])},
            "kill_criteria": ["The kill test loses a job.", "Queue traffic takes the database past 60% CPU."],
            "open_questions": ["Are the jobs safe to run twice?"],
            "next_slice": next(iter(saying(["make kill-test"])), None),
            "proof": "make kill-test",
        }
    )


def said(text):
    return lambda got: f"{text}\n{check_line(got.prompt)}"


def seat(ask, server, **settings):
    """Give the user a roster of these five, and script their two rounds."""
    price = {"input": 2, "output": 10}
    ask.roster({n: server.seats(n, lens=LENSES[n], price=price, **settings)[n] for n in SEATS})
    for name, text in BLIND.items():
        held = re.sub(r"(CHOICE: .*\n)", r"\1HOLD: ", text)
        server.script(name, said(text), said(REVISED if name == "echo" else held))
        server.readers(name, _reading)
