"""What a run's calls took, seat by seat."""

from ask.records.call import Usage
from ask.records.receipt import Attempt
from ask.records.synthesis import Spending
from ask.records.totals import total, total_cost, total_usage
from ask.rundir import RunDir


def by_seat(run: RunDir) -> list[Spending]:
    made: dict[str, list[Attempt]] = {}
    for node in run.dag.calls():
        for saved in run.saved_replies(node.id):
            made.setdefault(saved.attempt.seat, []).append(saved.attempt)
    return [_spending(seat, attempts) for seat, attempts in made.items()]


def _spending(seat: str, attempts: list[Attempt]) -> Spending:
    billed = sum(not attempt.unbilled for attempt in attempts)
    usage = total_usage(attempts) or Usage()
    return Spending(
        seat=seat,
        billing=attempts[0].billing,
        calls=len(attempts),
        billed_calls=billed,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        seconds=total(attempt.seconds for attempt in attempts),
        cost_usd=total_cost(attempts),
        price_sources=sorted({attempt.price_source for attempt in attempts if attempt.price_source}),
    )
