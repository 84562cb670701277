"""Chooses the model and the reasoning tier, and judges what the page's labels then confirm."""

import asyncio
import re
import time
from typing import get_args

from ask.handlers.browser.page import POLL_S, ChatPage
from ask.handlers.browser.sites import Row
from ask.records.call import Reply
from ask.records.seat import Effort, Seat

Labels = dict[str, str | None]  # a picker's key to the label that it shows

_MENU_S = 3
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_TIER_NAMES = {tier: tier for tier in get_args(Effort)} | {"xhigh": "extra high"}


async def choose(page: ChatPage, seat: Seat) -> None:
    """Do what the site allows. Whether it worked is read from the labels when the prompt is sent."""
    tier = seat.effort and (_TIER_NAMES | page.row.efforts)[seat.effort]
    for key, wanted in (("model_picker", seat.model), ("effort_picker", tier)):
        if wanted and key in page.row.selectors:
            await _Picker(page, seat, key, wanted).choose()


def confirmed(labels: Labels, seat: Seat, row: Row) -> Reply:
    """A reply with no text yet: what the labels showed, and a warning for each request that they do not confirm."""
    model, effort = labels.get("model_picker"), labels.get("effort_picker")
    warnings = []
    if seat.model and not _shows(labels, "model_picker", seat, row):
        showed = f"the page showed {model!r} when the packet was sent" if model else "the page did not confirm it"
        warnings.append(f"the model {seat.model!r} was requested, but {showed}")
    has_tier = _shows(labels, "effort_picker", seat, row)
    if seat.effort and not has_tier:
        showed = f"the page showed {effort!r}" if effort else "the page showed no tier"
        warnings.append(f"the requested reasoning tier is unconfirmed: {showed}")
    return Reply(served_model=model, selected_reasoning=seat.effort if has_tier else None, warnings=warnings)


def _words(text: str) -> str:
    """In a form in which `in` matches whole words and whole version numbers only."""
    return f" {' '.join(_WORD.findall(text.lower()))} "


def _is_model(label: str, wanted: str) -> bool:
    """Either may leave out the vendor, and the request the version; but "GPT-5 mini" is not "GPT-5"."""
    shown, asked = _words(label), _words(wanted)
    return asked.endswith(shown) or bool(re.search(rf"{re.escape(asked)}([0-9.]+ )*$", shown))


def _shows(labels: Labels, key: str, seat: Seat, row: Row) -> bool:
    label = labels.get(key) or ""
    names = [_words(name) for name in (_TIER_NAMES | row.efforts).values() if _words(name) in _words(label)]
    tier = max(names, key=len, default="")  # "extra high" holds "high"
    if key == "effort_picker":
        return seat.effort is not None and tier == _words((_TIER_NAMES | row.efforts)[seat.effort])
    # One button may show both, as in "Opus 4.5 High".
    bare = _words(label).replace(tier, " ") if tier and label == labels.get("effort_picker") else label
    return seat.model is not None and (_is_model(label, seat.model) or _is_model(bare, seat.model))


class _Picker:
    def __init__(self, page: ChatPage, seat: Seat, key: str, wanted: str) -> None:
        self._page, self._seat, self._key, self._wanted = page, seat, key, wanted

    async def choose(self) -> None:
        labels = await self._labels(until_right=False)
        if not labels[self._key] or _shows(labels, self._key, self._seat, self._page.row):
            return
        is_switch = labels[self._key] in ("on", "off")
        if is_switch and self._wanted not in ("on", "off"):
            return
        await self._page.once("open", key=self._key)
        if is_switch or await self._pick():
            await self._labels(until_right=True)
        await self._page.escape()

    async def _labels(self, *, until_right: bool) -> Labels:
        """The labels once this picker has one, or the wanted one; else whatever they are after a while."""
        end = time.monotonic() + _MENU_S
        while True:
            labels: Labels = await self._page.do("labels")
            ready = _shows(labels, self._key, self._seat, self._page.row) if until_right else labels[self._key]
            if ready or time.monotonic() > end:
                return labels
            await asyncio.sleep(POLL_S)

    async def _pick(self) -> bool:
        """Press the wanted item of the open menu, looking into each submenu in turn."""
        opened: set[str] = set()
        end = time.monotonic() + _MENU_S
        while True:
            await asyncio.sleep(POLL_S)
            options = list(enumerate(await self._page.do("options", key=self._key)))
            fitting = [
                (_words(option["title"]) != _words(self._wanted), index)
                for index, option in options
                if not option["submenu"] and _shows({self._key: option["title"]}, self._key, self._seat, self._page.row)
            ]
            if fitting:
                await self._page.once("pick", key=self._key, index=min(fitting)[1])
                return True
            if submenus := [
                (i, item["title"]) for i, item in options if item["submenu"] and item["title"] not in opened
            ]:
                opened.add(submenus[0][1])
                await self._page.once("pick", key=self._key, index=submenus[0][0])
                end = time.monotonic() + _MENU_S
            elif time.monotonic() > end:
                return False
