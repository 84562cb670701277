"""Large replies of many shapes. Each shape is an opening, a part that repeats, and an end."""

from tests.support.server import answer_text, check_line

FIRST, LAST = "Firstword", "Lastword"

SHAPES = {
    "prose": ("", "The queue keeps every job that it has accepted. ", ""),
    "blank lines": ("", "\n", ""),
    "short lines": ("", "ab\n", ""),
    "list items": ("", "- ab\n", ""),
    "one word": ("", "a", ""),
    "table": ("|a|b|\n|-|-|\n", "|c|d|\n", ""),
    "one cell": ("|a|b|\n|-|-|\n|c|", "ab ", "|"),
    "code": ("```\n", " ab\n", "```"),
    "inline marks": ("", "`ab` **cd** ", ""),
    "marks in items": ("", "- " + "`ab` " * 50 + "\n", ""),
    "escapes": ("🙂", '<&"*', ""),
    "Chinese": ("", "漢字", ""),
    "emoji": ("", "🙂👩‍💻", ""),
    "nested quotes": ("", "> ", "deep"),
    "nested lists": ("", "- ", "deep"),
    "brackets": ("", "[", ""),
}


def shaped(shape, size):
    """About `size` bytes of it, between two words that can be looked for."""
    opening, part, end = SHAPES[shape]
    return f"{FIRST}\n{opening}{part * (size // len(part.encode()))}{end}\n{LAST}"


def reply(text, section="POSITION"):
    """A well-formed answer for opt-1, with the text in that section."""
    whole = answer_text("opt-1", text if section == "POSITION" else "Keep Redis.")
    if section != "POSITION":
        whole = whole.replace(f"## {section}\n", f"## {section}\n{text}\n")
    return lambda got: f"{whole}\n{check_line(got.prompt)}"
