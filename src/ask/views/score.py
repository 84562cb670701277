"""How a panel did against the expected answers, in the words that the terminal and the page share."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ask.panel import intervals
from ask.panel.intervals import Estimate
from ask.panel.scoring import FEWEST_ROWS, TOLERANCE, Cost, Rival, Scores
from ask.records.batch import Outcomes
from ask.views import document as d

PER_ROWS = 1000  # costs are given for this many rows, since one row's is a fraction of a cent

_PAIRS_SHOWN = 5
_FRACTIONS = {2: "half", 3: "a third of", 4: "a quarter of", 5: "a fifth of", 6: "a sixth of", 10: "a tenth of"}
_NEAR = 0.03  # how far off a share may be, in proportion, and still be called by its fraction


@dataclass
class Coverage:
    """Counts of the rows that were left out of a score, and of those in it that need a word of explanation."""

    unusable: int = 0
    unlabelled: int = 0
    unfinished: int = 0
    repeated: int = 0

    with_fallback: int = 0
    with_later_rounds: int = 0
    with_reader: int = 0
    unpriced: int = 0
    all_wrong: int = 0
    all_wrong_lines: list[int] = field(default_factory=list)  # the first few


def document(scores: Scores | None, coverage: Coverage) -> d.Document:
    """It ends with the conclusion."""
    parts = sections(scores, coverage) if scores else {}
    return [
        d.Heading("Is this panel worth its cost?"),
        d.Paragraph([scope(scores, coverage)]),
        *(block for title, blocks in parts.items() for block in (d.Heading(title, 3), *blocks)),
        *([d.Paragraph([lost])] if (lost := given_up(scores)) else []),
        d.Paragraph([d.strong(conclusion(scores))]),
    ]


def scope(scores: Scores | None, coverage: Coverage) -> str:
    reasons = {
        "with no expected answer": coverage.unlabelled,
        "unusable": coverage.unusable,
        "unfinished or damaged": coverage.unfinished,
        "the same as an earlier row": coverage.repeated,
    }
    left_out = [f"{count:,} {why}" for why, count in reasons.items() if count]
    scored = f"{d.plural(scores.panel.rows if scores else 0, 'row')} scored."
    return f"{scored} Left out: {d.listed(left_out)}." if left_out else scored


def sections(scores: Scores, coverage: Coverage) -> dict[str, d.Document]:
    found = {"Accuracy and cost": _accuracy(scores, coverage)}
    if len(scores.seats) > 1:
        found |= {
            "Each seat against the panel": _against_the_panel(scores),
            "Accuracy by margin": _margins(scores, coverage),
            "Seats that make the same mistakes": _mistakes(scores),
            "The best smaller panel": _smaller(scores),
        }
    return {title: blocks for title, blocks in found.items() if blocks}


def conclusion(scores: Scores | None) -> str:
    if not scores:
        return "There is nothing to tell yet, because no finished row has an expected answer."
    kind, rival = scores.conclusion
    name, gap, rows = d.listed(rival.seats), rival.gap, scores.panel.rows
    match kind:
        case "nobody_right":
            return "No seat is right in any row, so check the expected answers and the results file."
        case "no_panel":
            return f"{name} is right in {percent(accuracy(rival.outcomes).value)} of rows, with no panel to compare."
        case "too_few_rows":
            return f"There are too few rows to tell: it takes at least {FEWEST_ROWS}, and often several hundred."
        case "seat":
            return f"Use {name} alone: it is {_how_accurate(rival)}, {_saving(scores, rival)}."
        case "smaller_panel":
            return f"Use only {name}: together they are {_how_accurate(rival)}, {_saving(scores, rival)}."
        case "panel":
            return (
                f"This panel is more accurate than any of its seats: it leads the best, {name}, by "
                f"{-100 * gap.value:.1f} points{_premium(scores, rival)}."
            )
        case "panel_where_decided":
            return (
                "This panel is more accurate than any of its seats where it has a majority, so it can be worth its "
                f"cost if you have another way to settle the {d.plural(scores.panel.undecided, 'row')} of {rows:,} "
                "where it has none."
            )
        case "too_close":
            best = f"{100 * abs(gap.high):.1f} {'better' if gap.high >= 0 else 'worse'}"
            return (
                f"There are too few rows to tell: {name} alone could be anywhere from {-100 * gap.low:.1f} points "
                f"worse than this panel to {best}."
            )


def given_up(scores: Scores | None) -> str:
    """What is lost with the panel when one seat would do, if its margin does tell sure rows from doubtful ones."""
    if not scores or scores.conclusion[0] != "seat" or not scores.by_margin:
        return ""
    shares = {margin: intervals.share(each.right, each.rows) for margin, each in scores.by_margin.items()}
    most, fewest = max(shares), min(shares)
    if shares[most].low <= shares[fewest].high:
        return ""
    return (
        f"What the panel adds is a measure of doubt: it is right in {percent(shares[most].value)} of rows where "
        f"{most} seats agree, and in {percent(shares[fewest].value)} where {fewest} do."
    )


def accuracy(outcomes: Outcomes) -> Estimate:
    return intervals.share(outcomes.right, outcomes.rows)


def percent(share: float) -> str:
    return f"{share:.1%}"


def cost(scores: Scores, of: Cost) -> str:
    """For PER_ROWS rows."""
    if scores.in_dollars:
        return d.dollars(scores.price(of) * PER_ROWS)
    calls = d.plural(round(of.calls * PER_ROWS), "call")
    return f"{calls}, {d.dollars(of.usd * PER_ROWS)}" if of.usd else calls


def _how_accurate(rival: Rival) -> str:
    if rival.is_better:
        how = "more accurate than"
    else:
        how = "at least as accurate as" if rival.gap.low > 0 else "as accurate as"
    own, panel = (percent(accuracy(each).value) for each in (rival.outcomes, rival.panel))
    return f"{how} this panel ({own} against {panel})"


def _saving(scores: Scores, rival: Rival) -> str:
    share = scores.price(rival.cost) / scores.price(scores.cost)
    fraction = next((words for part, words in _FRACTIONS.items() if abs(share * part - 1) <= _NEAR), None)
    amount = fraction or (f"{share:.0%} of" if share >= 0.01 else "under 1% of")
    return f"at {amount} the cost" if scores.in_dollars else f"with {amount} the calls"


def _premium(scores: Scores, rival: Rival) -> str:
    if not (price := scores.price(rival.cost)):
        return ""
    times = f"{scores.price(scores.cost) / price:,.1f}".removesuffix(".0")
    return f", at {times} times the cost" if scores.in_dollars else f", with {times} times the calls"


def _between(estimate: Estimate) -> d.Span:
    return d.faint(f"{100 * estimate.low:.1f}–{100 * estimate.high:.1f}")


def _points(gap: Estimate) -> d.Span:
    text = f"{100 * gap.value:+.1f} ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"
    return d.Span(text, "good" if gap.low > 0 else "bad" if gap.high < 0 else "plain")


def _note(*sentences: str) -> d.Paragraph:
    return d.Paragraph([d.faint(" ".join(sentences))])


def _table(scores: Scores, rows: list[tuple[d.Span | str, Outcomes, Cost]]) -> d.Table:
    head = ["", "accuracy", "interval", "right", "wrong", "undecided", "cost"]
    cells: list[list[d.Span | str]] = [
        [
            name,
            d.strong(percent(accuracy(outcomes).value)),
            _between(accuracy(outcomes)),
            *(f"{count:,}" for count in (outcomes.right, outcomes.wrong, outcomes.undecided)),
            cost(scores, paid),
        ]
        for name, outcomes, paid in rows
    ]
    return d.Table(head, cells, numbers=len(head) - 1)


def _accuracy(scores: Scores, coverage: Coverage) -> d.Document:
    rows: list[tuple[d.Span | str, Outcomes, Cost]] = [(s.seats[0], s.outcomes, s.cost) for s in scores.seats]
    whole = [(d.strong("whole panel"), scores.panel, scores.cost)] if len(rows) > 1 else []
    return [_table(scores, [*whole, *rows]), _note(*_how_it_is_counted(scores, coverage))]


def _how_it_is_counted(scores: Scores, coverage: Coverage) -> Iterator[str]:
    yield "A row is undecided if the panel has no majority or the seat has no vote, and it counts as not right."
    yield f"Intervals are 95%, and cost is for {PER_ROWS:,} rows."
    extras = ["its reader"] if coverage.with_reader else []
    if coverage.with_later_rounds:
        extras.append("its later rounds")
        yield "Seats are scored on their blind answers, and the panel on its last round."
    if extras:
        yield f"The panel's cost includes {d.listed(extras)}."
    if coverage.with_fallback:
        rows = d.plural(coverage.with_fallback, "row")
        yield f"In {rows} a fallback answered, which counts for the panel and not for the seat that it stood in for."
    if not scores.in_dollars:
        yield "Cost is compared in calls, since some seat has no price."
    elif coverage.unpriced:
        yield f"The cost of {d.plural(coverage.unpriced, 'row')} is unknown, so the average is of the others."


def _against_the_panel(scores: Scores) -> d.Document:
    panel, decided = scores.panel, scores.panel.right + scores.panel.wrong
    head = ["", f"in all {panel.rows:,} rows"]
    rows: list[list[d.Span | str]] = [[each.seats[0], _points(each.gap)] for each in scores.seats]
    where = ""
    if 0 < decided < panel.rows:
        head.append(f"in the {decided:,} with a majority")
        rows = [[*row, _points(each.gap_where_decided)] for row, each in zip(rows, scores.seats, strict=True)]
        best = scores.seats[0]
        where = (
            f"Where it has a majority, the panel is right in {percent(panel.right / decided)} of rows, and "
            f"{best.seats[0]} in {percent(best.right_where_decided / decided)} of the same rows."
        )
    return [
        d.Table(head, rows, numbers=len(head) - 1),
        *([d.Paragraph([where])] if where else []),
        _note(
            "These are the points of accuracy that a seat alone gains or loses. The 95% intervals are widened to "
            "hold for all the seats at once.",
            f"“As accurate” means that a loss of more than {100 * TOLERANCE:.0f} points is ruled out.",
        ),
    ]


def _margins(scores: Scores, coverage: Coverage) -> d.Document:
    rows: list[list[d.Span | str]] = []
    for margin, each in scores.by_margin.items():
        share = intervals.share(each.right, each.rows)
        counts = f"{each.right:,}", f"{each.rows:,}"
        rows.append([f"{margin} of {len(scores.seats)}", d.strong(percent(share.value)), _between(share), *counts])
    if scores.panel.undecided:
        rows.append(["no majority", "", "", "", f"{scores.panel.undecided:,}"])
    blocks: d.Document = [d.Table(["seats that agree", "accuracy", "interval", "right", "rows"], rows, numbers=4)]
    if coverage.all_wrong:
        lines = [str(line) for line in coverage.all_wrong_lines]
        lines += [f"{more:,} more"] if (more := coverage.all_wrong - len(lines)) else []
        place = f"line{'s' * (len(lines) > 1)} {d.listed(lines)}"
        blocks.append(_note(f"Check the expected answer on {place}, where every vote went to one other option."))
    return blocks


def _mistakes(scores: Scores) -> d.Document:
    pairs = scores.shared_mistakes
    if not pairs:
        return [d.Paragraph(["No two seats chose the same wrong option in any row."])]
    rows: list[list[d.Span | str]] = [
        [d.listed(pair.seats), d.strong(f"{pair.same / pair.either:.0%}"), f"{pair.same:,} of {pair.either:,}"]
        for pair in pairs[:_PAIRS_SHOWN]
    ]
    notes = [
        "Of the rows in which either seat is wrong, these are the ones in which both chose the same wrong option.",
        "Seats that err alike add little to each other.",
    ]
    if len(pairs) > _PAIRS_SHOWN:
        notes.append(f"The {_PAIRS_SHOWN} most alike of {len(pairs):,} pairs are shown.")
    return [d.Table(["", "alike", "rows"], rows, numbers=2), _note(*notes)]


def _smaller(scores: Scores) -> d.Document:
    if not (smaller := scores.smaller):
        return []
    rows = smaller.outcomes.rows
    both: list[tuple[d.Span | str, Outcomes, Cost]] = [
        ("smaller panel", smaller.outcomes, smaller.cost),
        ("whole panel", smaller.panel, scores.cost),
    ]
    return [
        d.Paragraph(
            [d.strong(d.listed(smaller.seats)), ": ", _points(smaller.gap), " points against the whole panel."]
        ),
        _table(scores, both),
        _note(
            f"It was chosen on {d.plural(scores.panel.rows - rows, 'row')}, and both panels are scored here on the "
            f"other {rows:,}. Its figures are for one round with no reader."
        ),
    ]
