"""What each seat has done over past runs, from the receipts of its blind answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations, islice
from pathlib import Path
from statistics import median

from ask.api import history
from ask.panel.choices import OTHER
from ask.panel.tally import tally
from ask.records.dag import JOIN
from ask.records.receipt import Attempt
from ask.records.stats import Bloc, Median, SeatStats, Share, Stats
from ask.records.totals import total, total_cost
from ask.rundir import Damaged, RunDir
from ask.workflows import registry

Who = tuple[str, str | None]  # a seat's name and its model

_RECENT_RUNS = 30
_FEWEST_TOGETHER = 3


@dataclass(frozen=True)
class _Answer:
    """One seat's calls for one answer. A child run's copy of it is equal to it, so a set holds it once."""

    who: Who
    receipt: str
    counted: bool = field(compare=False)
    vote: str | None = field(compare=False)
    attempts: list[Attempt] = field(compare=False)


def _answers(run: RunDir) -> Iterator[_Answer]:
    """Those of the blind round, or of a chain's first pass. A seat that was never called has none."""
    dag = run.dag
    first = dag.rounds[0].seats if dag.rounds else {node.letter: node.id for node in reversed(dag.links())}.values()
    for receipt in filter(None, map(run.call_receipt, first)):
        for name in dict.fromkeys(attempt.seat for attempt in receipt.attempts if attempt.seat in dag.seats):
            counted = receipt.counted and receipt.handler == name
            attempts = [attempt for attempt in receipt.attempts if attempt.seat == name]
            mark = f"{receipt.finished_at} {receipt.node_id}"
            yield _Answer(
                (name, attempts[-1].model or dag.seats[name].model),
                mark,
                counted,
                receipt.vote if counted else None,
                attempts,
            )


def delivery(root: Path, wanted: Collection[Who]) -> dict[Who, Share]:
    """How often these seats counted. It reads only the newest runs, so that a long history slows no preview."""
    answers: set[_Answer] = set()
    with suppress(OSError):
        for run in islice(history.newest_first(root), _RECENT_RUNS):
            with suppress(Damaged):
                answers.update(_answers(run))
    return {who: _share(answer.counted for answer in answers if answer.who == who) for who in wanted}


def stats(root: str | Path | None, text: str = "", *, everywhere: bool = False) -> Stats:
    """Over the runs that `history.listing` gives."""
    ledger, unreadable = _Ledger(), 0
    for row in history.listing(root, text, everywhere=everywhere):
        try:
            ledger.add(RunDir(Path(row.run_dir)))
        except Damaged:
            unreadable += 1
    return Stats(runs=ledger.runs, unreadable=unreadable, seats=ledger.seats(), vote_together=ledger.blocs())


class _Ledger:
    """Runs are added newest first, so an answer is set against the fullest panel and the last decision that have it."""

    def __init__(self) -> None:
        self.runs = 0
        self._answers: defaultdict[Who, set[_Answer]] = defaultdict(set)
        self._dissented: dict[_Answer, bool | None] = {}  # None: there was no majority
        self._sided_with: dict[_Answer, bool] = {}
        self._met, self._agreed = Counter[tuple[Who, Who]](), Counter[tuple[Who, Who]]()

    def add(self, run: RunDir) -> None:
        answers, join = list(_answers(run)), run.receipt(JOIN)
        decisions = [each.decision for each in run.addenda() if each.decision]
        self.runs += any(answer not in self._answers[answer.who] for answer in answers)
        for answer in answers:
            self._answers[answer.who].add(answer)
        voters = sorted((answer for answer in answers if answer.vote), key=lambda answer: str(answer.who))
        if decisions and (chosen := decisions[-1].option):
            for answer in voters:
                self._sided_with.setdefault(answer, answer.vote == chosen)
        if not (join and join.status != "NEEDS_ATTENTION" and registry.of(run).is_panel and voters[1:]):
            return  # it has no tally
        for one, other in combinations(voters, 2):
            if one not in self._dissented or other not in self._dissented:
                self._met[one.who, other.who] += 1
                self._agreed[one.who, other.who] += one.vote == other.vote != OTHER
        agreement, votes = tally({answer.receipt: answer.vote for answer in answers if answer.counted})
        for answer in voters:
            self._dissented.setdefault(answer, None if agreement == "split" else answer.vote != next(iter(votes)))

    def seats(self) -> list[SeatStats]:
        rows = [
            SeatStats(
                seat=seat,
                model=model,
                billing=max(answers, key=lambda each: each.receipt).attempts[0].billing,
                counted=_share(each.counted for each in answers),
                seconds=_median(total(a.seconds for a in each.attempts) for each in answers if each.counted),
                cost_usd=_median(total_cost(each.attempts) for each in answers),
                dissented=_share(map(self._dissented.get, answers)),
                sided_with=_share(map(self._sided_with.get, answers)),
            )
            for (seat, model), answers in self._answers.items()
        ]
        return sorted(rows, key=lambda row: (-row.counted.runs, row.seat))

    def blocs(self) -> list[Bloc]:
        import networkx as nx

        graph: nx.Graph[Who] = nx.Graph()
        for pair, runs in self._met.items():
            if self._agreed[pair] == runs >= _FEWEST_TOGETHER:
                graph.add_edge(*pair, runs=runs)
        found = (
            Bloc(
                seats=sorted(seat for seat, _ in group),
                runs=min(graph[a][b]["runs"] for a, b in combinations(group, 2)),
            )
            for group in nx.find_cliques(graph)
        )
        return sorted(found, key=lambda bloc: (-bloc.runs, bloc.seats))


def _share(outcomes: Iterable[bool | None]) -> Share:
    known = [each for each in outcomes if each is not None]
    return Share(times=sum(known), runs=len(known))


def _median(values: Iterable[float | None]) -> Median:
    known = [each for each in values if each is not None]
    return Median(median=median(known) if known else None, runs=len(known))
