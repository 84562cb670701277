"""What a private key or a vendor's token looks like, so that one is found without its value being known."""

import re
from collections.abc import Iterator
from functools import cache

from ask.records.keyfiles import LINE_BREAK, PRIVATE_KEY

_BASE64 = "A-Za-z0-9+/="
_END = r"-----? ?END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----?"
_LONGEST_KEY = 20_000
# From a key's opening to its closing line. Without one, as in a reply that was cut, as far as its lines go.
_REST = re.compile(
    rf"(?:(?!BEGIN ).){{0,{_LONGEST_KEY}}}?{_END}"
    rf"|[{_BASE64}]*+(?:{LINE_BREAK}(?:[{_BASE64}]{{16,}}+|[{_BASE64}]++\Z))*+",
    re.DOTALL,
)
# The lines above a closing line whose opening is gone, read backwards.
_LINES_ABOVE = re.compile(
    rf"(?:.{{0,12}}?[{_BASE64}]*+.{{0,12}}?)?(?:[^{_BASE64}]{{0,12}}+[{_BASE64}]{{40,}}+)++", re.S
)
_TOKENS = (
    r"sk-(?:ant-|proj-|or-|svcacct-|admin-)[\w-]{20,}+",  # Anthropic, OpenAI, OpenRouter
    r"sk-(?=[\w-]{0,200}?[A-Za-z0-9]{20})[\w-]{20,}+",  # those and many more
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9]{24,}+",  # Stripe
    r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{40,}+|glpat-[\w-]{20,}+",
    r"A[KS]IA[0-9A-Z]{16}\b",  # AWS
    r"AIza[\w-]{30,}+|ya29\.[\w-]{30,}+|GOCSPX-[\w-]{20,}+",  # Google
    r"xox[abeprs]-\d[\w-]{10,}+|xapp-\d[\w-]{10,}+",  # Slack
    r"(?:hf_|gsk_|xai-|pplx-|r8_|npm_|dop_v1_|shpat_)[A-Za-z0-9]{30,}+|(?:nvapi-|tgp_v1_|cpk_)[\w.-]{40,}+",
    r"pypi-AgE[\w-]{40,}+|SG\.[\w-]{20,}+\.[\w-]{30,}+|AGE-SECRET-KEY-1[0-9A-Z]{50,}+",
    r"eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}+",  # a signed JSON Web Token
)
# The start of a token that has lost the rest, and with it the length by which it is known.
BEGUN = re.compile(
    r"\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|AKIA|AIza|xox[abeprs]-|hf_|gsk_|xai-)[\w-]{4,}\Z"
)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each private key and token stands. They come in no order, and may overlap."""
    yield from (found.span() for found in _token().finditer(text))
    end = 0
    while found := PRIVATE_KEY.search(text, end):
        rest = _REST.match(text, found.end())
        yield found.start(), (end := rest.end() if rest else found.end())
    start = 0
    for closing in re.finditer(_END, text):
        if above := _LINES_ABOVE.match(text[max(start, closing.start() - _LONGEST_KEY) : closing.start()][::-1]):
            yield closing.start() - above.end(), closing.end()
        start = closing.end()


@cache
def _token() -> re.Pattern[str]:
    # A token begins a word, or follows an escaped line break.
    return re.compile(rf"(?=[sSrgGAwyxhpndtce])(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{'|'.join(_TOKENS)})", re.ASCII)
