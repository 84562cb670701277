"""The text of a PDF, page by page."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pypdfium2 as pdfium

from ask.records.call import well_formed
from ask.request.documents.content import LOCKED, Content, Unreadable, joined

_BROKEN_WORD = "\x02"  # PDFium's mark for a hyphen that ends a line
_LINE = re.compile(rf"[^\r\n{_BROKEN_WORD}]+{_BROKEN_WORD}?")
_WORD = re.compile(r"[^\s\0]+")
_CELL_GAP = 0.6  # of a line's height; the space between two words is less
_POINTS_A_CHARACTER = 5
_WIDEST = 300  # characters
_PAGES_NAMED = 10

_Cell = tuple[float, str]  # where it starts on the page, and its text


def read(data: bytes) -> Content:
    blank: list[int] = []

    def pages(document: pdfium.PdfDocument) -> Iterator[str]:
        for number in range(1, len(document) + 1):
            if not (text := _text(document, number - 1)):
                blank.append(number)
            yield f"[Page {number}]\n{text or '(This page has no text.)'}"

    try:
        document = pdfium.PdfDocument(data)
        document.init_forms()
        text = joined(pages(document))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Unreadable(LOCKED) from error
        raise Unreadable("is damaged, or is not a PDF. Save or download it again.") from error
    if len(blank) == len(document):
        raise Unreadable("has no text, as happens with a scan. Run OCR on it, or attach its pages as images.")
    named = ", ".join(map(str, blank[:_PAGES_NAMED])) + (" and more" if blank[_PAGES_NAMED:] else "")
    noun = "pages" if len(blank) > 1 else "page"
    loss = f"has no text on {noun} {named}. To show a scan or a figure, attach it as an image."
    return Content(text=text, sent_as="the text of a PDF, without its pictures", losses=[loss] if blank else [])


def _text(document: pdfium.PdfDocument, index: int) -> str:
    if document.formenv:  # what was typed into a form is no part of the page until it is flattened
        (page := document[index]).flatten()
        page.close()
    page = document[index]
    letters = page.get_textpage()
    # One character for each of PDFium's, so that a place in the text is also the index of its box.
    text = "".join(chr(pdfium.raw.FPDFText_GetUnicode(letters, place)) for place in range(letters.count_chars()))
    lines = [cells for line in _LINE.finditer(text) if (cells := _cells(letters, line))]
    page.close()
    margin = min((left for cells in lines for left, _ in cells), default=0)
    return well_formed("\n".join(_laid_out(cells, margin) for cells in lines)).replace(_BROKEN_WORD, "-")


def _cells(letters: pdfium.PdfTextPage, line: re.Match[str]) -> list[_Cell]:
    """The line, split where a gap is wider than a space."""
    words = list(_WORD.finditer(line.string, *line.span()))
    if not words:
        return []
    boxes = [letters.get_charbox(word.start(), loose=True) for word in words]
    ends = [letters.get_charbox(word.end() - 1, loose=True)[2] for word in words]
    gaps = [box[0] - end for box, end in zip(boxes[1:], ends, strict=False)]
    height = boxes[0][3] - boxes[0][1]
    is_justified = len(gaps) > 1 and max(gaps) < min(2 * height, 1.1 * min(gaps))  # its spaces are all stretched alike
    starts = [0, *(place for place, gap in enumerate(gaps, 1) if gap > _CELL_GAP * height and not is_justified)]
    spans = pairwise([*starts, len(words)])
    return [(boxes[start][0], " ".join(word[0] for word in words[start:end])) for start, end in spans]


def _laid_out(cells: list[_Cell], margin: float) -> str:
    """Each keeps its distance from the margin, so that a table's empty cell and the indents of code still show."""
    line = ""
    for left, text in cells:
        line = line.ljust(min(round((left - margin) / _POINTS_A_CHARACTER), _WIDEST)) + text + "  "
    return line.rstrip()
