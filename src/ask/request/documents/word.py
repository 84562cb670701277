"""A Word file as Markdown, with its tracked changes accepted."""

import io
import zipfile

import mammoth

from ask.records.limits import MAX_DOCUMENT_BYTES
from ask.request.documents import page
from ask.request.documents.content import LOCKED, PICTURES_LEFT_OUT, Content, Unreadable, joined

_OLDER_CONTAINER = b"\xd0\xcf\x11\xe0"  # Office also keeps an encrypted file of today's format in it
_WITH_COMMENTS = "comment-reference => sup"


def read(data: bytes) -> Content:
    _require_docx(data)
    pictures = []

    def described(picture: mammoth.documents.Image) -> list[mammoth.html.nodes.Node]:
        pictures.append(picture)
        return [mammoth.html.text(f"[picture: {picture.alt_text}]" if picture.alt_text else "[picture]")]

    found = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_WITH_COMMENTS, include_embedded_style_map=False, convert_image=described
    )
    text = page.markdown(found.value)
    if not text.replace("[picture]", "").strip():
        raise Unreadable("has no text. If it holds pictures, attach those as images.")
    losses = [PICTURES_LEFT_OUT] if pictures else []
    if any("oMath" in message.message for message in found.messages):
        losses.append("has equations, which are not sent. To send them, attach it as a PDF.")
    return Content(text=joined([text]), sent_as="a Word file as Markdown, without its pictures", losses=losses)


def _require_docx(data: bytes) -> None:
    if data.startswith(_OLDER_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(LOCKED)
        raise Unreadable("is in an older Office format. Save it as .docx, PDF or CSV, and attach that.")
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except zipfile.BadZipFile as error:
        raise Unreadable("is damaged, or is not a Word file. Save or download it again.") from error
    if not any(member.filename.startswith("word/") for member in members):
        raise Unreadable(
            "is neither text nor a Word file. Export a spreadsheet as CSV and any other document as PDF, "
            "or unpack an archive and attach its folder."
        )
    expanded = sum(member.file_size for member in members if not member.filename.startswith("word/media/"))
    if expanded > MAX_DOCUMENT_BYTES:
        raise Unreadable("expands past the limit of 64 MiB for a document. Attach a part of it.")
