"""A web page as Markdown."""

from html_to_markdown import ConversionOptions, convert

from ask.request.documents.content import Content, Unreadable, joined

_OPTIONS = ConversionOptions(extract_metadata=False, bullets="-", skip_images=True, compact_tables=True)


def markdown(html: str) -> str:
    return (convert(html, _OPTIONS).content or "").strip()


def read(data: bytes) -> Content:
    if not (text := markdown(data.decode())):
        raise Unreadable("has no text, as happens when scripts draw a page. Print it to a PDF, and attach that.")
    return Content(text=joined([text]), sent_as="a web page as Markdown, without its pictures")
