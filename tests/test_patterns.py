"""Before 3.11.5, as on Debian 12, Python loses its place when a possessively repeated group fails halfway.

It does not if the group is atomic, which means the same there. So `(?:…)*+` is always written `(?>…)*+`.
"""

import re
from pathlib import Path

import ask

POSSESSIVE = re.compile(r"(?:[*+?]|\{+[\d,]+\}+)\+")
TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()]")


def not_atomic(line):
    """Where each such group opens."""
    opened = []
    for token in TOKEN.finditer(line):
        if token[0] == "(":
            opened.append(token.start())
        elif token[0] == ")" and opened:
            start = opened.pop()
            if POSSESSIVE.match(line, token.end()) and not line.startswith("(?>", start):
                yield start


def test_such_a_group_is_noticed():
    assert list(not_atomic(r"(?>a[(]b)*+(?:a\)(?:b)?){2,}+")) == [11]


def test_no_pattern_has_one():
    files = Path(ask.__file__).parent.rglob("*.py")
    lines = (line for path in files for line in path.read_text(encoding="utf-8").splitlines())
    assert [line for line in lines if list(not_atomic(line))] == []
