"""Put one decision to a panel of language models and get a result that can be checked.

    plan = ask.compile("Redis or PostgreSQL? Goal: no job is lost.", panel="openrouter")
    result = ask.execute(plan)    # calls the models; `plan.preview` has the cost beforehand
    print(ask.report(result))

`review` has a panel look for the bugs in a change. `revise`, `check` and `decide` follow a run up, `runs` lists them,
and `audit` checks one. The names in `__all__` are the whole public Python interface; see docs/python.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ask.api.compilation import compile
    from ask.api.executor import execute, execute_async
    from ask.api.integrity import audit
    from ask.api.library import check, decide, report, revise, runs
    from ask.api.review import review
    from ask.handlers.base import Emit, Handler
    from ask.records.call import Call, Failure, Reply, Route, Usage
    from ask.records.errors import BadInput, NeedsInterview
    from ask.records.result import Result
    from ask.records.seat import Seat

__all__ = [
    "BadInput",
    "Call",
    "Emit",
    "Failure",
    "Handler",
    "NeedsInterview",
    "Reply",
    "Result",
    "Route",
    "Seat",
    "Usage",
    "audit",
    "check",
    "compile",
    "decide",
    "execute",
    "execute_async",
    "report",
    "review",
    "revise",
    "runs",
]

# Each name loads on first use, so that `ask --help` imports no heavy library.
_HOMES = {
    "api.compilation": ("compile",),
    "api.executor": ("execute", "execute_async"),
    "api.integrity": ("audit",),
    "api.library": ("check", "decide", "report", "revise", "runs"),
    "api.review": ("review",),
    "handlers.base": ("Emit", "Handler"),
    "records.call": ("Call", "Failure", "Reply", "Route", "Usage"),
    "records.errors": ("BadInput", "NeedsInterview"),
    "records.result": ("Result",),
    "records.seat": ("Seat",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ask.{module}"), name)
    raise AttributeError(f"module 'ask' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
