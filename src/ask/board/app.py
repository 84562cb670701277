"""The board's addresses. Each page is drawn whole from the run directory, for a load and for every change alike."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from ask.api import decision_records, history
from ask.board import brief_form, pages, run_list, run_page
from ask.board.actions import ACTIONS
from ask.board.form import BadField, Form
from ask.board.place import Place
from ask.board.wording import reworded
from ask.records.errors import BadInput
from ask.rundir import RunDir
from ask.views.html import to_html

_RUN_PAUSE_S, _LIST_PAUSE_S = 0.25, 1.0
_DOWNLOADS: dict[str, Callable[[RunDir], str]] = {
    "md": decision_records.markdown,
    "html": lambda run: to_html(run_page.page_of(run)),
}
_REFUSALS = (HTTPException, BadInput, OSError)


def application(place: Place, closing: Callable[[], bool]) -> Starlette:
    def found(request: Request) -> RunDir:
        if run := history.with_id(request.path_params["run"], place.root):
            return run
        raise HTTPException(404, "There is no such run. It may have been deleted.")

    def live(request: Request, draw: Callable[[], str], stamp: Callable[[], object], pause: float) -> Response:
        """The page, or to an event stream the page again whenever it has changed."""
        if request.headers.get("accept") != "text/event-stream":
            return HTMLResponse(draw())
        return StreamingResponse(_changes(draw, stamp, pause, closing), media_type="text/event-stream")

    def runs(request: Request) -> Response:
        text, before = request.query_params.get("q", ""), request.query_params.get("before")
        # The list has no cheap stamp. Each new `object` differs from the last, so it is drawn every time.
        return live(request, lambda: run_list.draw(place, text, before), object, _LIST_PAUSE_S)

    def run(request: Request) -> Response:
        return live(
            request, lambda: run_page.draw(found(request)), lambda: run_page.stamp(found(request)), _RUN_PAUSE_S
        )

    def new(request: Request) -> Response:
        earlier = history.with_id(request.query_params.get("from", ""), place.root)
        return HTMLResponse(brief_form.draw(place, earlier))

    async def preview(request: Request) -> Response:
        return _on_to(await run_in_threadpool(brief_form.compile_form, place, await Form.of(request)))

    async def act(request: Request) -> Response:
        if not (action := ACTIONS.get(request.path_params["action"])):
            raise HTTPException(404)
        return _on_to(await run_in_threadpool(action, place, found(request), await Form.of(request)))

    def download(request: Request) -> Response:
        kept, kind = found(request), request.path_params["kind"]
        if kind not in _DOWNLOADS:
            raise HTTPException(404)
        saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(kept.id)}.{kind}"}
        return Response(_DOWNLOADS[kind](kept), headers=saved_as, media_type="application/octet-stream")

    routes = [
        Route("/", runs),
        Route("/new", new),
        Route("/new", preview, methods=["POST"]),
        Route("/runs/{run}", run),
        Route("/runs/{run}/record.{kind}", download),
        Route("/runs/{run}/{action}", act, methods=["POST"]),
        *(Route(path, lambda request: FileResponse(pages.ASSETS[request.scope["path"]])) for path in pages.ASSETS),
    ]
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(_REFUSALS, lambda _, error: _refusal(error)))


def _on_to(run: RunDir | None) -> Response:
    return RedirectResponse(f"/runs/{quote(run.id)}" if run else "/", 303)


def _refusal(error: Exception) -> HTMLResponse:
    if isinstance(error, HTTPException):
        return pages.refusal(error.detail, error.status_code)
    if isinstance(error, OSError):
        return pages.refusal(f"{error.strerror or error}. Fix that, then try again.", 500)
    return pages.refusal(reworded(str(error)), 400, error.control if isinstance(error, BadField) else "")


async def _changes(
    draw: Callable[[], str], stamp: Callable[[], object], pause: float, closing: Callable[[], bool]
) -> AsyncIterator[str]:
    """`stamp` is cheap, and differs whenever the page might."""
    seen, sent = None, ""
    while not closing():
        page = sent
        try:
            if (now := await run_in_threadpool(stamp)) != seen:
                seen, page = now, await run_in_threadpool(draw)
        except _REFUSALS as error:
            seen, page = None, bytes(_refusal(error).body).decode()
        if page != sent:
            sent = page
            yield f"data: {json.dumps(page)}\n\n"
        await asyncio.sleep(pause)
