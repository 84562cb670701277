"""Chooses the model and the reasoning tier, and judges what the page's labels then confirm."""

import asyncio
import re
import time
from collections.abc import Callable

from ask.handlers.browser import menus
from ask.handlers.browser.page import POLL_S, ChatPage
from ask.handlers.browser.sites import Row
from ask.records.call import Reply
from ask.records.seat import Seat

Labels = dict[str, str | None]  # a picker's key to the label that it shows

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")


async def choose(page: ChatPage, seat: Seat) -> None:
    """Do what the site allows. Whether it worked is read from the page when the prompt is sent."""
    tier = page.row.efforts[seat.effort] if seat.effort else None
    for key, wanted in (("model_picker", seat.model), ("effort_picker", tier)):
        if wanted and key in page.row.selectors:
            await _Picker(page, seat, key, wanted).choose()


async def read_menus(page: ChatPage, seat: Seat) -> Labels:
    """The checked model and the slider's tier, on a site that shows them only while a menu is open."""
    row = page.row
    found: Labels = {"model_picker": None, "effort_picker": None}
    in_a_menu = {
        "model_picker": "chosen_model" in row.selectors,
        "effort_picker": "effort_slider" in row.selectors and seat.effort is not None,
    }
    for key in found:
        if found[key] or not (in_a_menu[key] and key in row.selectors and await _label(page, key)):
            continue
        async with menus.opened(page, key) as menu:
            async for shown in menu.explore():
                if shown.slider:
                    found["effort_picker"] = dict(enumerate(row.slider_stops)).get(shown.slider.stop)
                if models := [title for title in shown.checked if not _is_tier(title, row)]:
                    found["model_picker"] = models[0]
                if found[key]:
                    break
    return found


def combined(labels: Labels, in_menus: Labels, row: Row) -> Labels:
    """The model and the tier that the page showed. The buttons were read last, so a tier that one names wins."""
    model, effort = labels.get("model_picker"), labels.get("effort_picker")
    if "chosen_model" in row.selectors:
        model = in_menus["model_picker"]
    elif model and model == effort and _is_tier(model, row):
        model = None
    if not _tier_in(effort or "", row):
        effort = in_menus["effort_picker"] or effort
    return {"model_picker": model, "effort_picker": effort}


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


def _tier_in(label: str, row: Row) -> str:
    """The words of the tier that a label names, or nothing."""
    names = map(_words, [*row.efforts.values(), *row.slider_stops])
    return max((name for name in names if name in _words(label)), key=len, default="")  # "extra high" holds "high"


def _is_tier(label: str, row: Row) -> bool:
    """As "Pro" and "Instant 5.5" are, and "GPT-5 Pro" is not."""
    return bool(tier := _tier_in(label, row)) and _words(label).startswith(tier)


def _shows(labels: Labels, key: str, seat: Seat, row: Row) -> bool:
    label = labels.get(key) or ""
    tier = _tier_in(label, row)
    if key == "effort_picker":
        return seat.effort is not None and tier == _words(row.efforts[seat.effort])
    # One button may show both, as in "Opus 4.5 High".
    bare = _words(label).replace(tier, " ") if tier and label == labels.get("effort_picker") else label
    return seat.model is not None and (_is_model(label, seat.model) or _is_model(bare, seat.model))


async def _labels_once(page: ChatPage, ready: Callable[[Labels], object]) -> Labels:
    """The labels once they are ready, or else whatever they are after a while."""
    end = time.monotonic() + menus.WAIT_S
    while not ready(labels := await page.do("labels")) and time.monotonic() < end:
        await asyncio.sleep(POLL_S)
    return dict(labels)


async def _label(page: ChatPage, key: str) -> str | None:
    return (await _labels_once(page, lambda labels: labels[key]))[key]


class _Picker:
    def __init__(self, page: ChatPage, seat: Seat, key: str, wanted: str) -> None:
        self._page, self._seat, self._key, self._wanted = page, seat, key, wanted
        self._label_tells = key == "effort_picker" or "chosen_model" not in page.row.selectors

    async def choose(self) -> None:
        labels = await _labels_once(self._page, lambda labels: labels[self._key])
        if not labels[self._key] or (self._label_tells and self._is_right(labels)):
            return
        is_switch = labels[self._key] in ("on", "off")
        if is_switch and self._wanted not in ("on", "off"):
            return
        async with menus.opened(self._page, self._key) as menu:
            if (is_switch or await self._pick(menu)) and self._label_tells:
                await _labels_once(self._page, self._is_right)

    def _is_right(self, labels: Labels) -> bool:
        return _shows(labels, self._key, self._seat, self._page.row)

    async def _pick(self, menu: menus.Menu) -> bool:
        """Move the menu's slider, or press the wanted item. Says whether an item was pressed."""
        stops = [_words(name) for name in self._page.row.slider_stops]
        async for shown in menu.explore():
            if self._key == "effort_picker" and shown.slider:
                if _words(self._wanted) in stops:
                    await menu.slide_to(stops.index(_words(self._wanted)))
                break
            fitting = {
                index: _words(option.title)
                for index, option in enumerate(shown.options)
                if not option.submenu and self._is_right({self._key: option.title})
            }
            if fitting:
                exact = [index for index, words in fitting.items() if words == _words(self._wanted)]
                await menu.pick(min(exact or fitting))
                return True
        return False
