"""A chat site: where it is, and the selectors that find its parts."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, model_validator

from ask.records.base import Strict

Selector = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]  # CSS; empty: the site has none
Editor = Literal["textarea", "prosemirror", "quill", "lexical", "contenteditable"]


class Site(Strict):
    """What is left unset comes from the built-in row that `name` gives, or else from the defaults for any site."""

    name: str | None = None  # the built-in row that the other fields override
    url: str | None = None  # opens a new conversation
    editor: Editor | None = None  # unset: told from the composer's markup

    composer: Selector | None = None  # where the packet goes
    send: Selector | None = None
    busy: Selector | None = None  # shows while the model works
    done: Selector | None = None  # shows in or after an answer once its turn has finished
    answer: Selector | None = None
    user: Selector | None = None  # a message that was sent
    copy_button: Selector | None = None  # copies an answer as Markdown
    thinking: Selector | None = None  # parts of a turn that are not the answer
    attachment: Selector | None = None  # the chip that a long paste turns into

    signed_out: Selector | None = None
    challenge: Selector | None = None
    limit: Selector | None = None
    error: Selector | None = None

    wrong_mode: Selector | None = None  # shows while the site is in a mode other than plain chat
    chat_mode: Selector | None = None  # the button that leaves such a mode

    model_picker: Selector | None = None  # shows the model's name, and opens the menu of models
    effort_picker: Selector | None = None  # the same for the reasoning tier, or a switch
    option: Selector | None = None  # an item of either menu
    submenu: Selector | None = None  # an item that opens more of them
    chosen_model: Selector | None = None  # the menu's checked item, where the button does not name the model
    effort_slider: Selector | None = None  # a slider in the menu that sets the tier
    slider_stops: list[str] | None = None  # the site's name for each of its positions, from the lowest
    efforts: dict[str, str] | None = None  # a tier to its name on this site, or to "on" or "off" for a switch

    quiet_s: float | None = Field(None, gt=0)  # how long a finished answer must stay the same
    wait_s: float | None = Field(None, gt=0)  # how long the page may take to load, or to react

    @model_validator(mode="before")
    @classmethod
    def _named(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value
