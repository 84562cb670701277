"""Seats behind a program: the agent CLIs that a subscription pays for, or any command that answers a prompt."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ask import process, sync_calls
from ask.handlers.agents import command, failures
from ask.handlers.agents.account import Account, ask_all
from ask.handlers.agents.child import WORKSPACE, Child, Start, empty_folders, running
from ask.handlers.agents.login import Login
from ask.handlers.agents.programs import ASIDE, PROGRAMS, WITH_ACCESS, Program, installed_programs
from ask.handlers.agents.readers import Reader, Transcript
from ask.handlers.base import AWAITING_TEXT, Emit, Handler
from ask.records.call import Call, Failure, Outcome, Reply, Route
from ask.records.errors import BadInput, did_you_mean
from ask.records.seat import Seat

__all__ = ["CliHandler", "installed_programs"]

_ACCESS = {
    "web": "with web search only",
    "repo": "with read-only access to the repository",
    "write": "editing the worktree",
}


class CliHandler(Handler):
    def route(self, seat: Seat) -> Route:
        program = _program(seat)
        login, argv = Login(seat, program), _argv(seat, program)
        account = Account(login) if program else None
        return Route(
            destination=_destination(login),
            # Nothing shows what another command costs, and a cap must not take it to be free.
            billing="subscription" if program and not login.metered else "metered",
            problem=_problem(login) or (account.quota_problem if account else None),
            warnings=[*_warnings(login), *(account.warnings if account else [])],
            quota=account.quota if account else None,
            account=login.account,
            dispatch={"command": argv},
        )

    def look_up(self, seats: Sequence[Seat], *, thorough: bool) -> None:
        accounts = []
        for seat in seats:
            with suppress(BadInput):  # its route reports that
                if (program := _program(seat)) and (program.ask_quota or program.least_version):
                    accounts.append(Account(Login(seat, program)))
        if due := [account for account in accounts if account.is_due(thorough=thorough)]:
            sync_calls.run(ask_all(due))

    def image_problem(self, seat: Seat) -> str | None:
        program = _program(seat)
        return None if program and program.add_images else f"ask can give {seat.program or 'its command'} only text"

    async def __call__(self, call: Call, emit: Emit) -> Reply:
        seat, program = call.seat, _program(call.seat)
        login, argv = Login(seat, program), _argv(seat, program)
        if problem := _problem(login):
            raise Failure("blocked", problem, unbilled=True)
        if program and (problem := Account(login).quota_problem):  # another call has found that out
            raise Failure("rate_limited", problem, unbilled=True)
        heard = program.reader(program.name, emit, program.tools) if program else Transcript("its command", emit)
        with empty_folders(command.located(argv), login.environment(call)) as start:
            start.stdin, start.workspace, start.has_key = call.prompt, _workspace(call), bool(call.key)
            if start.workspace and (not program or program.starts_in_workspace):
                start.cwd = start.workspace
            if program:
                _furnish(start, program, login)
                if call.images and program.add_images:
                    program.add_images(start, call.images)
            heard.warnings += start.warnings
            async with running(start, output_to_file=bool(program and program.loses_piped_output)) as child:
                emit.status(AWAITING_TEXT)
                try:
                    await (_read_events(child, heard) if isinstance(heard, Reader) else _read_text(child, heard))
                    await _check_ending(child, heard, login)
                except Failure as failure:
                    failure.reply = heard.reply()
                    failure.unbilled &= not (heard.pieces or heard.usage)
                    if heard.quota and (spent := [each for each in heard.quota.windows if each.used_up]):
                        failure.lasting &= not all(each.model for each in spent)  # its other models can go on
                    raise
                finally:
                    if heard.quota and not login.metered:
                        Account(login).hear(heard.quota)
        return heard.reply()


def _problem(login: Login) -> str | None:
    seat, program = login.seat, login.program
    if program and program.risk and not seat.accept_risk:
        return f"{program.risk}; if you accept that, give the seat `accept_risk: true` in the roster"
    missing = command.problem(_argv(seat, program)[0], program.install if program and not seat.command else None)
    return missing or login.problem or (Account(login).version_problem if program else None)


def _program(seat: Seat) -> Program | None:
    known = ", ".join(PROGRAMS)
    if not seat.program:
        if not seat.command:
            raise BadInput(f"it names no program. Give it a `program` ({known}) or a `command`.")
        command.check(seat, unused=("options", "effort"))
        return None
    if not (program := PROGRAMS.get(seat.program)):
        raise BadInput(
            f"ask does not know the program {seat.program!r}.{did_you_mean(seat.program, PROGRAMS)} "
            f"It knows {known}; give any other as `command`."
        )
    command.check(seat, unused=("options",))
    if seat.effort and seat.effort not in program.efforts:
        way_out = (
            f"Choose from {', '.join(program.efforts)}" if program.efforts else "It has no such setting; remove it"
        )
        raise BadInput(f"{program.name} cannot take effort {seat.effort}. {way_out}.")
    if seat.model and seat.model.startswith("-"):
        raise BadInput(f"the model {seat.model!r} looks like a flag. Give the name of a model.")
    return WITH_ACCESS[program.name][seat.access] if seat.access else program


def _workspace(call: Call) -> Path | None:
    if call.seat.access not in ("repo", "write"):
        return None
    if not (call.workspace and call.workspace.is_dir()):
        detail = f"there is no repository to read ({call.workspace or 'none was given'}); start the run inside one"
        raise Failure("blocked", detail, unbilled=True)
    return call.workspace.resolve()


def _argv(seat: Seat, program: Program | None) -> list[str]:
    if not program:
        return list(seat.command or ())
    return [
        *(seat.command or [program.name]),
        *program.arguments,
        *([f"--model={seat.model}"] if seat.model else []),
        *([program.effort_argument.format(seat.effort)] if seat.effort else []),
        *program.last_arguments,
    ]


def _destination(login: Login) -> str:
    seat, parts = login.seat, []
    if login.program:
        parts.append(f"{seat.model or 'the default model'} through {login.program.name}")
    if seat.command:
        parts.append(f"{'run as the' if login.program else 'the'} command {command.shown(seat.command)}")
    if seat.access:
        parts.append(_ACCESS[seat.access])
    if seat.profile:
        parts.append(f"profile {seat.profile}")
    if login.metered:
        parts.append(login.key_source)
    return ", ".join(parts)


def _warnings(login: Login) -> list[str]:
    program, warnings = login.program, []
    if program:
        warnings += [program.caveat] if program.caveat else []
        files = (login.home / name for name in program.instruction_files)
        if sent := next((file for file in files if file.is_file() and file.stat().st_size), None):
            warnings.append(f"{program.name} sends {sent} with the packet; a `profile` without that file avoids this")
    if login.seat.max_tokens and not (program and program.max_tokens_variable):
        warnings.append("its program cannot be held to max_tokens, which serves only to estimate the cost")
    return warnings


def _furnish(start: Start, program: Program, login: Login) -> None:
    def placed(text: str) -> str:
        return text.replace(ASIDE, str(start.aside)).replace(WORKSPACE, str(start.workspace))

    start.argv = [placed(word) if word in program.arguments else word for word in start.argv]
    start.env |= {name: placed(value) for name, value in program.env.items()}
    if program.max_tokens_variable and login.seat.max_tokens:
        start.env[program.max_tokens_variable] = str(login.seat.max_tokens)
    if start.stdin.lstrip().startswith("/"):  # it would be run as one of the program's own commands
        start.stdin = f"Message:\n{start.stdin}"
    if program.furnish:
        program.furnish(start, login.home, login.metered)


async def _read_text(child: Child, heard: Transcript) -> None:
    heard.end_proven = False  # a command may well exit 0 after a cut reply
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    async for chunk in child.output():
        heard.say(decoder.decode(chunk))
    heard.say(decoder.decode(b"", final=True))
    heard.ended = True


async def _read_events(child: Child, heard: Reader) -> None:
    async for event in child.events():
        try:
            heard.event(event)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            detail = f"{heard.name} printed an event that ask cannot read; use the version that docs/tested.md names"
            raise Failure("failed", detail) from error


async def _check_ending(child: Child, heard: Transcript, login: Login) -> None:
    code, spoke = await process.exit_code(child.process) or 0, bool("".join(heard.pieces).strip())
    if error := heard.reported_error(code):
        outcome: Outcome = "cut_off" if spoke else "failed" if code else "empty"
        raise failures.explained(f"{heard.name} said: {error}", login.advice, outcome)
    if code == 0 and heard.ended and spoke:
        return
    said = f": {complaint}" if (complaint := await child.complaint()) else ""
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
        raise failures.explained(f"{heard.name} {how}{said}", login.advice)
    if spoke:
        raise failures.explained(f"{heard.name} exited before it reported an end{said}", login.advice, "cut_off")
    raise failures.explained(f"{heard.name} gave an empty reply{said}", login.advice, "empty")
