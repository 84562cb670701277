"""Seats behind an agent that speaks the Agent Client Protocol on its standard input and output."""

import asyncio
from collections.abc import Sequence
from importlib import import_module

from ask import extras
from ask.handlers.agents import command, failures
from ask.handlers.agents.child import empty_folders, running
from ask.handlers.agents.login import Login
from ask.handlers.agents.readers import Transcript
from ask.handlers.base import Emit, Handler, Progress
from ask.records.call import Call, Failure, Reply, Route
from ask.records.errors import BadInput
from ask.records.seat import Seat

_ISOLATION = (
    "ACP has no switch for an agent's tools or instruction files; ask grants no permission, "
    "and ends the seat at the first tool that it reports"
)


class AcpHandler(Handler):
    def route(self, seat: Seat) -> Route:
        if not seat.command:
            raise BadInput("it names no agent. Give it a `command`, such as [gemini, --acp].")
        command.check(seat, unused=("program",))
        login = Login(seat, None)
        chosen = {"model": seat.model, "effort": seat.effort} | seat.options
        # Options are shown too, since one of them can be a mode that lets the agent act unasked.
        details = [command.shown([f"{name}={value}"]) for name, value in chosen.items() if value is not None]
        details += [login.key_source] if login.metered else []
        uncapped = ["an ACP agent cannot be held to max_tokens, which serves only to estimate the cost"]
        return Route(
            destination=", ".join([f"the ACP agent {command.shown(seat.command)}", *details]),
            billing="metered" if login.metered else "subscription",
            problem=command.problem(seat.command[0]) or extras.missing("acp"),
            warnings=[_ISOLATION, *(uncapped if seat.max_tokens else [])],
            account=login.account,
            dispatch={"command": seat.command},
        )

    def image_problem(self, seat: Seat) -> None:
        """Only a running agent can say. One that takes no images is ended before it is prompted."""

    async def prepare(self, seats: Sequence[Seat], progress: Progress) -> None:
        # The SDK takes a second to import, which would hold up every other seat.
        await asyncio.to_thread(import_module, "ask.handlers.agents.acp_turn")

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        from ask.handlers.agents.acp_turn import Turn

        login, argv = Login(call.seat, None), command.located(call.seat.command or ())
        heard = Transcript("the agent", emit)
        heard.end_proven = False  # gemini, for one, says end_turn after a stop at the token cap
        with empty_folders(argv, login.environment(call)) as start:
            async with running(start, converse=True) as child:
                turn = Turn(child, login, heard)
                try:
                    await turn.take(str(start.cwd), call.prompt, call.images)
                    if not "".join(heard.pieces).strip():
                        said = f": {complaint}" if (complaint := await child.complaint()) else ""
                        raise failures.explained(f"{heard.name} gave an empty reply{said}", login.advice, "empty")
                except Failure as failure:
                    failure.reply = heard.reply()
                    failure.unbilled = not turn.prompted
                    raise
        return heard.reply()
