"""What a private key or a vendor's token looks like, so that one is found without its value being known."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, pairwise

_BEGIN = r"-----? ?BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,20}-----?"
# With any quoting, diff mark or line number after it.
_LINE_BREAK = r"(?>\\{1,8}+[nr]|[^A-Za-z0-9]|\d{1,9}+\|){1,40}?"
# A key's opening with the start of its body. Code that only mentions the opening line has no such body.
_PRIVATE_KEY = re.compile(
    rf"{_BEGIN}(?:{_LINE_BREAK})?(?:(?=[A-Za-z0-9+/]{{20}})|(?=(?:Proc-Type|Version|Comment): ))"
    r"|PuTTY-User-Key-File-\d: (?=\S+\s+Encryption)(?s:.{0,4000}?)Private-Lines: \d+"
    r"|LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,24}?(?:UFJJVkFURSBL|BSSVZBVEUgS0|QUklWQVRFIEtF)"  # the same, encoded in base64
)
_BASE64 = "A-Za-z0-9+/="
_END = r"-----? ?END [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,20}-----?"
_LONGEST_KEY = 20_000
# From a key's opening to its closing line. Without one, as in a reply that was cut, as far as its lines go.
_REST = re.compile(
    rf"(?:(?!BEGIN ).){{0,{_LONGEST_KEY}}}?{_END}"
    rf"|[{_BASE64}]*+(?>{_LINE_BREAK}(?:[{_BASE64}]{{16,}}+|[{_BASE64}]++\Z))*+",
    re.DOTALL,
)
# The lines above a closing line whose opening is gone, read backwards.
_LINES_ABOVE = re.compile(
    rf"(?:.{{0,12}}?[{_BASE64}]*+.{{0,12}}?)?(?>[^{_BASE64}]{{0,12}}+[{_BASE64}]{{40,}}+)++", re.S
)
# The opening or closing line of any PEM block, and a piece of its body, also with the escapes of URLs, JSON and XML.
_MARKER = re.compile(r"-----?[ +]?(?P<side>BEGIN|END)(?P<label>[A-Z0-9 %+]{1,80}+)-----?")
_PIECE = re.compile(rf"[{_BASE64}%\\&#;]{{16,}}+")
_FULL_LINE = 60  # characters; keys are wrapped at 64 or more
_WIDEST_GAP = 600  # characters; enough for the headers of an encrypted key, each behind a log's prefix

# A name that a person made up, such as "customer_account_id" or "sidebarItem-2". Random text does not read like this.
_WORD = r"(?:[A-Za-z][a-z]{0,14}+(?>[A-Z][a-z]{1,14}+){0,5}+\d{0,5}+|\d{1,5}+)(?![A-Za-z0-9])"
WORDS = rf"{_WORD}(?>[-_./:]{{1,3}}+{_WORD}){{0,20}}+"
_LONG_NAME = re.compile(rf"(?=[A-Za-z0-9]{{20}}){_WORD}")
# A token begins a word, or follows an escape that ends in a letter or digit, such as "\n", "%20" or a colour code.
_ESCAPE = r"(?:\\(?:[nrt]|x\w\w|u\w{4})|%(?:25)?[0-9A-Fa-f]{2}|\[[\d;]{0,40}+[mGK])"
_TOKENS = (
    rf"sk-(?:ant|proj|or|svcacct|admin)-(?!{WORDS}(?![\w-]))[\w-]{{20,}}+",  # Anthropic, OpenAI, OpenRouter
    r"c?sk-(?=(?>[A-Za-z0-9]{0,19}+[-_]){0,24}+[A-Za-z0-9]{20})[\w-]{20,}+",  # those and many more
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9]{24,}+",  # Stripe
    r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{40,}+|glpat-[\w-]{20,}+",
    r"A[KS]IA[0-9A-Z]{16}\b",  # AWS
    r"AIza[\w-]{30,}+|ya29\.[\w-]{30,}+|GOCSPX-[\w-]{20,}+",  # Google
    r"xox[abeprs]-\d[\w-]{10,}+|xapp-\d[\w-]{10,}+",  # Slack
    r"hooks\.slack\.com\\?/(?:services|workflows|triggers)\\?/[A-Z0-9]{8,}+[\w/\\]{20,}(?<=\w)",
    r"(?:hf_|gsk_|xai-|pplx-|r8_|npm_|dop_v1_|shpat_)[A-Za-z0-9]{30,}+|(?:nvapi-|tgp_v1_|cpk_)[\w.-]{40,}+",
    r"pypi-AgE[\w-]{40,}+|SG\.[\w-]{20,}+\.[\w-]{30,}+|AGE-SECRET-KEY-1[0-9A-Z]{50,}+",
    # A signed JSON Web Token. Its header stops where another could begin, so that no text is read again for each.
    r"eyJ(?>(?![-_]eyJ)[\w-]){10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}+",
)
# AWS's secret has no prefix of its own, so it is known by the name before it.
_AWS_SECRET = re.compile(
    r"[Kk](?i:ey(?:(?<=secret.access.key)|(?<=secretaccesskey)|(?<=aws.secret.key)))"
    r"""[\s"'\\:=>\]]{1,40}+([A-Za-z0-9+/]{40})(?![\w+/])"""
)
# The start of a token that has lost the rest, and with it the length by which it is known.
BEGUN = re.compile(
    rf"(?:\b|{_ESCAPE})"
    r"((?:c?sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|AKIA|AIza|xox[abeprs]-|hf_|gsk_|xai-)[\w-]{4,})\Z"
)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each private key and token stands. They come in no order, and may overlap."""
    padded = f" {text}"  # a search for the character before a word is much quicker than one for a word's edge
    for pattern in (*_tokens(), _AWS_SECRET):
        yield from ((found.start(1) - 1, found.end(1) - 1) for found in pattern.finditer(padded))
    yield from _wrapped_keys(text)
    end = 0
    while found := _PRIVATE_KEY.search(text, end):
        if _LONG_NAME.match(text, end := found.end()):  # code that mentions the opening line, and then goes on
            continue
        rest = _REST.match(text, found.end())
        yield found.start(), (end := rest.end() if rest else found.end())
    start = 0
    for closing in re.finditer(_END, text):
        if above := _LINES_ABOVE.match(text[max(start, closing.start() - _LONGEST_KEY) : closing.start()][::-1]):
            yield closing.start() - above.end(), closing.end()
        start = closing.end()


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text) or next(_wrapped_keys(text), None))


def _wrapped_keys(text: str) -> Iterator[tuple[int, int]]:
    """Private keys with anything at all between their lines, such as a log's prefixes or the escapes of a URL.

    Such a key is known by lines of random base64 close to its opening or closing line. Each search stays between two
    neighbouring markers, which keeps the time linear and leaves a certificate beside the key alone.
    """
    for before, after in pairwise(chain([None], _MARKER.finditer(text), [None])):
        start, end = before.end() if before else 0, after.start() if after else len(text)
        opening, closing = _of_a_private_key(before, "BEGIN"), _of_a_private_key(after, "END")
        bodies = []
        if opening:
            below = _bodies(text, start, min(end, start + _LONGEST_KEY))
            bodies += [body for body in below if body[0] - start <= _WIDEST_GAP]
        if closing:
            above = _bodies(text, max(start, end - _LONGEST_KEY), end)
            bodies += [body for body in above if end - body[1] <= _WIDEST_GAP]
        if bodies and opening and closing and end - start <= 2 * _LONGEST_KEY:
            yield opening.start(), closing.end()
        else:
            yield from bodies


def _of_a_private_key(marker: re.Match[str] | None, side: str) -> re.Match[str] | None:
    return marker if marker and marker["side"] == side and "PRIVATE" in marker["label"] else None


def _bodies(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Each series of full lines of random base64, with the shorter line that may end it."""
    bodies: list[tuple[int, int]] = []
    last_full_line = None
    for piece in _PIECE.finditer(text, start, end):
        full = len(piece[0]) >= _FULL_LINE or piece.end() == len(text)  # the end of a text may have cut it short
        follows = last_full_line is not None and piece.start() - last_full_line <= _WIDEST_GAP
        if (full or follows) and _is_random(piece[0]):
            bodies.append((bodies.pop()[0] if follows else piece.start(), piece.end()))
            last_full_line = piece.end() if full else last_full_line
    return bodies


def _is_random(piece: str) -> bool:
    """Base64 has many letters of both cases, which a path, a name in code or a hexadecimal digest does not."""
    return min(sum(map(str.isupper, piece)), sum(map(str.islower, piece))) * 6 >= min(len(piece), _FULL_LINE)


@cache
def _tokens() -> list[re.Pattern[str]]:
    # Two searches are quicker than one that looks behind each letter for an escape.
    starts = (r"[^A-Za-z0-9](?=[sSrgGAwyxhpndtce])", _ESCAPE)
    return [re.compile(f"{start}({'|'.join(_TOKENS)})", re.ASCII) for start in starts]
