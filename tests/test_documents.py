"""PDF, Word, notebooks and addresses as attachments."""

import asyncio
import gzip
import io
import json
import threading
import time
import zipfile
import zlib
from contextlib import chdir, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ask.api import agent_policy
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.request import documents, download
from ask.request.attachments import Attachments
from ask.request.documents import isolated
from ask.request.options import RunOptions
from ask.workflows.roundtable import Roundtable
from tests.board.driving import Board
from tests.support.files import DOCUMENTS, images_in, picture
from tests.support.user import QUEUE

PDF, WORD = (DOCUMENTS / "report.pdf").read_bytes(), (DOCUMENTS / "report.docx").read_bytes()
NOTEBOOK = json.dumps(
    {
        "nbformat": 4,
        "cells": [
            {"cell_type": "markdown", "source": ["# Load test\n", "![](data:image/png;base64,PIXELS==)"]},
            {
                "cell_type": "code",
                "source": "measure('café')",
                "outputs": [
                    {"output_type": "stream", "text": ["3500 jobs\n", "a second\n"]},
                    {"output_type": "display_data", "data": {"image/png": "PIXELS", "text/plain": ["<Figure>"]}},
                    {"output_type": "error", "ename": "KeyError", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 'lost'"]},
                ],
            },
        ],
    }
)


def attached(*given):
    files = Attachments(0)
    files.add_all(given)
    return files


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def one_page(drawing, field=b""):
    stream = zlib.compress(drawing, 1)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % (b"/AcroForm<</Fields[5 0 R]/DA(/Helv 12 Tf 0 g)>>" if field else b""),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[5 0 R]"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        b"<<%s>>" % field,
    ]
    body = b"".join(b"%d 0 obj%s endobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def test_a_pdf_is_read_column_by_column_and_its_tables_cells_stay_under_their_headings():
    content = documents.content_of(PDF, "a download with no suffix")
    prose = " ".join(content.text.split())
    assert "Redis is fast and the team already runs it, but a failover in March lost accepted jobs" in prose
    assert "afterwards. PostgreSQL is slower under load, yet it commits each job with the order" in prose
    assert "so the café office can find" in content.text
    head, redis, postgres = (next(x for x in content.text.split("\n") if word in x) for word in ("Store", "€40", "€95"))
    assert redis.index("1 900") == head.index("Lost in March")
    assert postgres.index("€95") == head.index("Cost a month")  # the cell before it is empty
    assert "[Page 2]\n(This page has no text.)" in content.text
    assert "no text on page 2" in content.losses[0]


def test_a_pdf_that_only_forbids_editing_is_read_and_so_is_what_was_typed_into_a_form():
    assert "Pay 40." in attached(DOCUMENTS / "restricted.pdf").files.popitem()[1].text
    field = b"/Type/Annot/Subtype/Widget/FT/Tx/F 4/T(amount)/V(4200 euros)/Rect[120 695 300 715]"
    assert "4200 euros" in documents.content_of(one_page(b"BT/F 12 Tf 50 700 Td(Amount:)Tj ET", field), "a.pdf").text


def test_a_word_file_keeps_its_table_footnote_and_comment_and_takes_its_tracked_changes():
    content = documents.content_of(WORD, "report.docx")
    assert content.text.startswith("# Queue options\n\nRedis is fast")
    assert "| Redis | 12 000 | 1 900 | €40 |\n| PostgreSQL | 3 500 |  | €95 |" in content.text
    assert "We move in October." in content.text
    assert "June" not in content.text
    assert "It ran for an hour." in content.text
    assert "Finance has not agreed." in content.text
    assert "[picture: Jobs lost each month]" in content.text
    assert "base64" not in content.text
    assert "pictures, which are not sent" in content.losses[0]


def test_a_notebook_is_its_cells_and_their_output_without_pictures():
    content = documents.content_of(b"\xef\xbb\xbf" + NOTEBOOK.encode(), "Load.IPYNB")
    assert "[Cell 2, code]\n```\nmeasure('café')\n```" in content.text
    assert "3500 jobs\na second" in content.text
    assert "KeyError: 'lost'" in content.text
    assert "PIXELS" not in content.text
    assert "pictures, which are not sent" in content.losses[0]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("scanned.pdf", None, "no text.*OCR"),
        ("locked.pdf", None, "locked with a password"),
        ("old.doc", None, "older Office format"),
        ("cut.pdf", lambda: PDF[:9000], "damaged"),
        ("login-page.pdf", lambda: b"<html>Please log in.</html>", "not a PDF"),
        ("cut.docx", lambda: WORD[:4000], "damaged"),
        ("sheet.xlsx", lambda: zipped({"xl/workbook.xml": "<a/>"}), "spreadsheet as CSV"),
        ("expands.docx", lambda: zipped({"word/document.xml": b" " * 65 * 2**20}), "expands past the limit of 64 MiB"),
        ("cut.ipynb", lambda: NOTEBOOK[:200].encode(), "damaged"),
        ("list.ipynb", lambda: b"[]", "not a notebook"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_by_name_with_the_cause(name, make, cause):
    with pytest.raises(BadInput, match=f"^{name} .*{cause}"):
        documents.content_of(make() if make else (DOCUMENTS / name).read_bytes(), name)


def test_a_document_may_be_larger_than_its_text_may_but_not_past_its_own_limits(tmp_path, monkeypatch):
    (large := tmp_path / "large.pdf").write_bytes(one_page(b"BT/F 12 Tf 9 9 Td(Little)Tj ET", b" " * 9 * 2**20))
    assert attached(large).files.popitem()[1].text == "[Page 1]\nLittle\n"
    with large.open("ab") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(BadInput, match="64 MiB"):
        attached(large)
    monkeypatch.setattr(isolated, "MAX_READING_S", 0.001)
    with pytest.raises(BadInput, match="not read within the limit"):
        documents.content_of(PDF, "slow.pdf")


def test_a_folder_sends_what_it_always_did_and_a_glob_of_images_sends_those(ask):
    for name, data in {"a.pdf": PDF, "b.png": picture(), "c.ipynb": NOTEBOOK, "d.html": "<p>Hi</p>"}.items():
        ask.write(f"docs/{name}", data)
    with chdir(ask.cwd):
        for given in ("docs", "docs/*"):
            found = attached(given)
            assert {name: file.text for name, file in found.files.items()} == {
                "docs/c.ipynb": NOTEBOOK,
                "docs/d.html": "<p>Hi</p>",
            }
            assert list(found.skipped) == ["docs/a.pdf", "docs/b.png"]
        assert attached("docs/*.png").files["docs/b.png"].image.data == picture()
        assert attached("docs/d.html").files["docs/d.html"].text == "<p>Hi</p>"


def test_the_run_keeps_both_hashes_and_its_decision_record_notices_a_changed_original(ask, server, five):
    token = "ghp_" + "aB3x" * 9
    ask.write("load.ipynb", NOTEBOOK.replace("3500 jobs", token))
    ask.write("shot.png", picture())
    done = ask.roundtable("--attach-file", "-", "--attach-file", "load.ipynb", "--attach-file", "shot.png", stdin=PDF)
    assert done.json["status"] == "PASS"
    pdf, notebook, _ = json.loads((done.run_dir / "request.json").read_bytes())["attachments"]
    assert pdf["original_sha256"] == sha256(PDF)
    for file in (pdf, notebook):
        assert file["sha256"] == sha256(file["text"])
        assert all(file["text"] in got.prompt for got in server.calls(readings=False))
    assert token not in notebook["text"]

    assert ask("export", "latest", "decisions").code == 0
    assert ask("export", "--check", "decisions").code == 0
    ask.write("shot.png", picture(colour="red"))
    stale = ask("export", "--check", "decisions")
    assert stale.code == 1
    assert "shot.png" in stale.out


def test_the_boards_form_takes_documents_and_images_and_keeps_them_for_the_next_brief(ask, server, five):
    brief = {"objective": "Which queue?", "immutable_goal": "No job is lost.", "seat": list(five)}
    red, navy = picture(colour="red"), picture()
    files = [("files", each) for each in (("report.docx", WORD), ("image.png", red), ("image.png", navy))]
    with Board(ask) as board, board.client() as client:
        refused = client.post("/new", data=brief, files=[("files", ("cut.png", red[:60]))])
        first = client.post("/new", data=brief, files=files).headers["location"].rpartition("/")[2]
        kept = {"from": first, "keep": ["report.docx", "image.png", "image.png (2)"]}
        second = client.post("/new", data=brief | kept).headers["location"].rpartition("/")[2]
    assert refused.status_code == 400
    assert "cut.png is damaged" in refused.text
    assert ask("run", second, "--yes").code == 0
    got = server.calls("alpha", readings=False)[0]
    assert "| Redis | 12 000 |" in got.prompt
    assert images_in(got) == [red, navy]


class Site(BaseHTTPRequestHandler):
    """Serves `pages`, each of which is a status, headers and a body."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers.get("Authorization")))
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.pages, server.url = [], {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_page_is_fetched_once_as_markdown_and_its_password_and_query_go_nowhere(ask, server, five, site):
    page = (
        "<h1>Café limits</h1><script>track()</script><table><tr><th>jobs</th></tr><tr><td>3500</td></tr></table>"
        "<p>On postgres, see <a href='/doc?sig=HUSH%2Fsigned&amp;topic=postgres'>HUSH/signed</a> with HUSH-pass.</p>"
    )
    site.pages["/doc"] = (200, {"Content-Type": "text/html; charset=iso-8859-1"}, page.encode("latin-1"))
    address = site.url.replace("//", "//reader:HUSH-pass@") + "/doc?sig=HUSH%2Fsigned&topic=postgres#HUSH"
    ask.write("brief.md", f"Objective: Is {site.url}/in-the-brief right?\nImmutable goal: No job is lost.")
    done = ask.roundtable("--attach-file", address, brief="brief.md")
    assert ask("revise", "latest", "--yes").code == 0

    assert site.asked == [("/doc?sig=HUSH%2Fsigned&topic=postgres", "Basic cmVhZGVyOkhVU0gtcGFzcw==")]
    prompt = server.received[0].prompt
    assert f"## {site.url}/doc (sha256" in prompt
    assert "# Café limits\n\n| jobs |" in prompt
    assert "On postgres, see" in prompt
    assert "track()" not in prompt
    stored = [file.read_bytes().decode(errors="replace") for file in ask.home.rglob("*") if file.is_file()]
    everything = "".join([done.out, done.err, *stored, *(json.dumps(got.body) for got in server.received)])
    assert "HUSH" not in everything
    assert "topic=" not in everything
    (file,) = json.loads((done.run_dir / "request.json").read_bytes())["attachments"]
    assert file["original_sha256"] == sha256(page.encode("latin-1"))


def test_an_address_may_give_any_kind_of_file_also_inside_a_running_event_loop(site):
    site.pages["/shot"] = (200, {"Content-Type": "application/octet-stream"}, picture())
    site.pages["/notes"] = (200, {"Content-Type": "text/plain", "Content-Encoding": "gzip"}, gzip.compress(b"<b>a</b>"))
    site.pages["/old"] = (302, {"Location": "/notes"}, b"")

    async def in_a_notebook():
        return attached(f"{site.url}/shot?id=1", f"{site.url}/shot?id=2", f"{site.url}/old")

    found = asyncio.run(in_a_notebook())
    assert list(found.files) == [f"{site.url}/shot", f"{site.url}/shot (2)", f"{site.url}/old"]
    assert found.files[f"{site.url}/shot"].image.data == picture()
    assert found.files[f"{site.url}/old"].text == "<b>a</b>"
    assert f"redirected to {site.url}/notes" in found.warnings[0]


def dripping():
    while True:
        time.sleep(0.05)
        yield b"."


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda: (403, {}, b"No."), "HTTP 403"),
        (lambda: (302, {"Location": "/doc?token=HUSH"}, b""), "redirects more than 10 times"),
        (lambda: (302, {"Location": "file:///doc?token=HUSH"}, b""), "was not fetched"),
        (lambda: (200, {}, dripping()), "did not arrive within the limit"),
        (lambda: (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**20) * 65), "past the limit of 64 MiB"),
        (lambda: (200, {"Content-Type": "text/html"}, b"<script>draw()</script>"), "has no text"),
        (lambda: (200, {"Content-Type": "text/plain; charset=unheard-of"}, b"a"), "encoding that its server names"),
    ],
)
def test_a_fetch_that_fails_gives_the_cause_and_not_the_query(site, page, cause, monkeypatch):
    monkeypatch.setattr(download, "MAX_FETCH_S", 0.5 if "arrive" in cause else 120)
    site.pages["/doc"] = page()
    with pytest.raises(BadInput, match=cause) as refusal:
        attached(f"{site.url}/doc?token=HUSH")
    assert "HUSH" not in str(refusal.value)


@pytest.mark.parametrize("target", [["127.0.0.1"], ["10.0.0.8"], ["::ffff:127.0.0.1"], ["9.9.9.9", "192.168.0.2"]])
def test_a_public_address_may_not_redirect_to_a_private_one(site, monkeypatch, target):
    async def looked_up(host):  # This decides only what a host is taken for. Every connection is to `site`.
        return ["9.9.9.9"] if host == "localhost" else target

    monkeypatch.setattr(download, "_addresses_of", looked_up)
    site.pages |= {"/out": (302, {"Location": f"{site.url}/inside"}, b""), "/inside": (200, {}, b"private")}
    with pytest.raises(BadInput, match="may not redirect to a private one"):
        attached(f"http://localhost:{site.server_port}/out")
    assert [path for path, _ in site.asked] == ["/out"]


def test_no_address_is_fetched_for_an_agent_as_evidence_or_from_a_batch_row(ask, five, site, monkeypatch):
    site.pages["/doc"] = (200, {}, b"Facts.")
    address = f"{site.url}/doc"
    monkeypatch.setenv("ASK_ROSTER", ask.env["ASK_ROSTER"])
    with chdir(ask.cwd), pytest.raises(BadInput, match="no address for an agent"):
        agent_policy.compile(Roundtable(), "Why?", RunOptions(attach_files=[address], immutable_goal="Truth."))
    assert "--attach-file" in ask("roundtable", QUEUE, "--evidence", address).err
    ask.write("rows.jsonl", json.dumps({"brief": address}))
    assert ask("batch", "rows.jsonl", "--immutable-goal", "Truth.", "--yes").code == 0
    assert site.asked == []
