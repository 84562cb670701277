"""Images as attachments: every seat gets the same ones, or is named as not ready."""

import io
import json
import random
import struct
import zlib

import pytest
from PIL import ExifTags, Image

from ask.handlers import vision
from ask.handlers.queue.messages import NEEDS_IMAGES, STATED
from ask.handlers.registry import Handlers
from ask.records.base import sha256
from ask.records.errors import BadInput
from ask.records.request import Settings
from ask.records.seat import Seat
from ask.request import documents
from tests.support import builders
from tests.support.files import images_in, picture
from tests.support.server import answer, answer_text, check_line, error, reading
from tests.support.user import QUEUE
from tests.test_workers import team, temporal  # noqa: F401 (fixtures)
from tests.test_workflows import judging

SHOT, PHOTO = picture(), picture("JPEG", colour="red")


@pytest.fixture
def both(ask):
    return ["--attach-file", ask.write("shot.png", SHOT).name, "--attach-file", ask.write("photo.jpg", PHOTO).name]


def sent(data, name="a.png"):
    content = documents.content_of(data, name)
    return content, Image.open(io.BytesIO(content.image.data))


def test_each_wire_carries_the_same_images_in_its_own_form_and_the_reader_gets_none(ask, server, both):
    ask.roster(
        {wire: {"base_url": server.url, "model": wire, "wire": wire} for wire in ("chat", "responses", "messages")}
    )
    server.script("chat", lambda got: f"{answer_text(None)}\n{check_line(got.prompt)}", "CHOICE: opt-2")
    done = ask.roundtable(*both)

    assert done.json["status"] == "PASS"
    chat, responses, messages = (server.calls(wire, readings=False)[0] for wire in ("chat", "responses", "messages"))
    assert images_in(chat) == images_in(responses) == images_in(messages) == [SHOT, PHOTO]
    assert [part["type"] for part in chat.parts] == ["text", "image_url", "image_url"]
    assert chat.parts[2]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert [part["type"] for part in responses.parts] == ["input_text", "input_image", "input_image"]
    assert responses.parts[1]["image_url"].startswith("data:image/png;base64,")
    assert [part["type"] for part in messages.parts] == ["image", "image", "text"]
    assert messages.parts[0]["source"].items() >= {"type": "base64", "media_type": "image/png"}.items()
    assert f"## photo.jpg (sha256 {sha256(PHOTO)})\nThis is image 2 " in chat.prompt
    assert images_in(server.calls("chat", readings=False)[1]) == []  # it is only asked to restate its vote
    assert images_in(server.calls(readings=True)[0]) == []
    assert ask("panel-audit", "latest").code == 0

    receipt = done.receipt("responses")
    assert receipt["attempts"][0]["images"] == [sha256(SHOT), sha256(PHOTO)]
    receipt["attempts"][0]["images"].pop()
    (done.folder("responses") / "node-receipt.json").write_text(json.dumps(receipt))
    checks = {check["rule"]: check for check in ask("panel-audit", "latest", "--json").json["checks"]}
    assert "handler-responses/node-receipt.json records other images" in checks["equal_context"]["detail"]


def test_a_seat_that_cannot_take_images_is_named_before_any_call_but_may_still_read(ask, server, both):
    seats = server.seats("alpha", "bravo", "charlie", "deepseek-v4-pro") | server.seats("plain", "reader", vision=False)
    ask.roster(seats, panel=["alpha", "bravo", "charlie", "deepseek-v4-pro", "plain"])
    preview = ask("tau-dag", QUEUE, "--json", "--synthesizer", "reader", *both).json["preview"]
    unready = {seat["seat"]: seat["problem"] for seat in preview["seats"] if not seat["ready"]}
    assert unready.keys() == {"deepseek-v4-pro", "plain"}
    assert all("cannot take images" in problem for problem in unready.values())

    ask("run", "latest", "--yes")
    assert sorted(got.model for got in server.received) == ["alpha", "bravo", "charlie", "reader"]
    server.received.clear()
    too_few = ask.roundtable("--handler=alpha", "--handler=bravo", "--handler=plain", *both).json
    assert too_few["status"] == "BLOCKED"
    assert "plain: it cannot take images" in too_few["detail"]
    assert server.received == []


@pytest.mark.parametrize(
    ("settings", "takes"),
    [
        ({"provider": "openrouter", "model": "openai/gpt-oss-120b"}, False),
        ({"provider": "ollama", "model": "llama3.1:8b"}, False),
        ({"provider": "deepseek", "model": "deepseek-v4-pro", "vision": True}, True),
        ({"provider": "deepseek", "model": "deepseek-v4-flash-vision-exp"}, True),
        ({"provider": "ollama", "model": "never-heard-of"}, True),
        ({"provider": "local", "model": "a/b", "vision": True}, False),
        ({"provider": "browser"}, False),
        ({"provider": "cli", "program": "gemini"}, False),
        ({"provider": "cli", "command": ["cat"]}, False),
        ({"provider": "cli", "program": "codex"}, True),
        ({"provider": "browser", "queue": "q"}, False),
    ],
)
def test_only_a_seat_that_is_known_to_lack_vision_or_has_no_way_to_be_sent_an_image_is_left_out(settings, takes):
    assert (Handlers(Settings()).image_problem(Seat(name="s", **settings)) is None) == takes


def test_a_server_that_refuses_an_image_gets_its_seat_the_right_advice(ask, server, five, both):
    server.script("echo", error(404, "No endpoints found that support image input"))
    assert "vision: false" in ask.roundtable(*both).receipt("echo")["detail"]


def test_the_spending_cap_counts_an_image_as_its_tokens_and_not_as_its_bytes(ask, server):
    ask.roster(server.seats("alpha", price={"input": 1, "output": 0}))
    Image.frombytes("L", (1000, 1000), random.Random(1).randbytes(10**6)).save(ask.cwd / "noise.png")
    plain = ask.roundtable()
    done = ask.roundtable("--attach-file", "noise.png", "--max-spend", 0.1)
    assert done.json["status"] == "PASS"

    def reserved(run):
        entries = map(json.loads, (run.run_dir / "journal.jsonl").read_text().splitlines())
        return next(entry["worst_usd"] for entry in entries if entry["event"] == "dispatch")

    assert reserved(done) - reserved(plain) > 32 * 32 * 2.46 / 1e6  # OpenAI's count, on its dearest models
    tight = ask.roundtable("--attach-file", "noise.png", "--max-spend", reserved(plain) + 0.003)
    assert tight.json["status"] == "BLOCKED"
    assert len(server.received) == 2
    assert vision.most_tokens(Seat(name="s", model="gpt-4o-mini"), [sent(SHOT)[0].image]) >= 2833 + 5667


def test_a_later_round_adds_files_and_a_retry_sends_them_all_though_the_originals_are_gone(ask, server, five, both):
    ask.write("notes.txt", "The kill test lost nothing.")
    server.script("echo", answer(), error(400), answer())
    ask.roundtable(*both[:2])
    server.received.clear()
    second = ask("revise", "latest", *both[2:], "--attach-file", "notes.txt", "--yes", "--json")
    assert [images_in(got) for got in server.calls(readings=False)] == [[SHOT, PHOTO]] * 5
    prompt = server.calls("alpha")[0].prompt
    assert "The kill test lost nothing." in prompt
    assert prompt.count("It was added for round 2") == 2
    assert "Attached from round 2 on: photo.jpg, notes.txt." in second.report

    for name in ("shot.png", "photo.jpg", "notes.txt"):
        (ask.cwd / name).unlink()
    server.received.clear()
    assert ask("run", "latest", "--retry", "--yes", "--json").json["status"] == "PASS"
    assert [(got.model, images_in(got)) for got in server.calls(readings=False)] == [("echo", [SHOT, PHOTO])]
    assert ask("panel-audit", "latest").code == 0


def test_a_judge_a_link_of_a_chain_and_a_builds_planners_see_the_images_too(ask, server, five, both):
    server.script("echo", "This is not a judgement.", judging("POSITION"))
    seats = ["--handler=alpha", "--handler=bravo", "--yes", *both]
    assert ask("compete", QUEUE, "--judge-handler", "echo", "--criterion", "It is safe.", *seats).code == 0
    assert len(server.calls("echo")) == 2
    assert ask("tau-dag", QUEUE, "--topology", "sequential", "--execute", *seats).code == 0
    builders.repository(ask, builders.FILES)
    builders.team(ask, server)
    assert ask("build", QUEUE, "--plan-only", "--yes", *both).code == 0
    assert len(server.received) >= 8
    assert all(images_in(got) == [SHOT, PHOTO] for got in server.received)
    assert all("This is image 2 " in got.prompt for got in server.received)


@pytest.mark.xdist_group("workers")
def test_a_worker_sends_the_images_or_refuses_before_it_calls(ask, server, team, both):  # noqa: F811
    team.worker(server.seats("alpha", "bravo", "charlie") | server.seats("plain", vision=False))
    ask.roster(team.seats("alpha", "bravo", "charlie", "plain"))
    done = ask.roundtable(*both)
    assert [images_in(got) for got in server.calls(readings=False)] == [[SHOT, PHOTO]] * 3
    assert "cannot take images" in done.receipt("plain")["detail"]
    assert not NEEDS_IMAGES.keys() & STATED  # which is why a worker of an earlier release refuses


@pytest.mark.parametrize(("kind", "as_it_is"), [("WEBP", True), ("GIF", False), ("BMP", False), ("TIFF", False)])
def test_an_image_is_known_by_its_bytes_and_sent_in_a_form_that_every_vendor_takes(kind, as_it_is):
    content, seen = sent(data := picture(kind), "misnamed.txt")
    assert (content.image.data == data) == as_it_is
    assert content.image.media_type == ("image/webp" if as_it_is else "image/png")
    assert seen.size == (320, 200)


def test_a_large_image_is_scaled_down_once_for_all_seats_with_a_warning_if_that_may_blur_it():
    content, seen = sent(picture(size=(2880, 1800)))
    assert seen.size == (content.image.width, content.image.height) == (2000, 1250)
    assert content.losses == []
    assert "scaled down from 500 × 9000" in sent(picture(size=(500, 9000)))[0].losses[0]
    Image.frombytes("RGB", (1200, 1200), random.Random(1).randbytes(3 * 1200**2)).save(noise := io.BytesIO(), "PNG")
    assert len(sent(noise.getvalue())[0].image.data) < 3_500_000 < len(noise.getvalue())


def test_a_photo_is_turned_upright_and_loses_its_place():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    _, seen = sent(picture("JPEG", exif=exif), "photo.jpg")
    assert seen.size == (200, 320)
    assert dict(seen.getexif()) == {}


def claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + SHOT[24:29]
    return SHOT[:12] + header + struct.pack(">I", zlib.crc32(header)) + SHOT[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SHOT[:100], "damaged"),
        (b"", "damaged"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "Save it as PNG or JPEG"),
        (claiming(10_000), "64 million pixels"),
        (claiming(100_000), "64 million pixels"),
    ],
    ids=["cut", "empty", "heic", "large", "vast"],
)
def test_an_image_that_cannot_be_sent_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadInput, match=rf"^a\.png .*{cause}"):
        sent(data)


def test_a_vote_that_starts_again_has_every_file_from_its_first_round(ask, server, five, both):
    ask.roundtable("--immutable-goal", "No job is lost.", brief="Where should our jobs live?")
    server.received.clear()
    ask("revise", "latest", *both[:2], "--yes")
    camps = [{"stance": "Redis", "seats": ["A", "B"]}, {"stance": "PostgreSQL", "seats": ["C", "D", "E"]}]
    for name in five:
        server.readers(name, reading(camps=camps))
    ask("run", "latest", "--synthesizer", "bravo", "--yes")
    server.received.clear()
    assert ask("revise", "latest", "--vote", *both[2:], "--yes").code == 0
    assert [images_in(got) for got in server.calls(readings=False)] == [[SHOT, PHOTO]] * 5
    assert "It was added for round" not in server.received[0].prompt


def test_a_review_takes_a_screenshot_beside_its_diff(ask, server, five, both):
    ask.write("a.diff", "--- a/a.css\n+++ b/a.css\n@@ -1 +1 @@\n-color: red;\n+color: navy;\n")
    assert ask("review", "--patch", "a.diff", "--yes", *both).code == 0
    assert [images_in(got) for got in server.calls(readings=False)] == [[SHOT, PHOTO]] * 5
    assert "This is image 2 " in server.received[0].prompt


def test_an_image_takes_room_in_a_context_window(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie", context_window=6000))
    ask.write("a.diff", "--- a/a.css\n+++ b/a.css\n@@ -1 +1 @@\n-color: red;\n+color: navy;\n")
    ask.write("large.png", picture(size=(2000, 2000)))
    assert "context window" in ask("review", "--patch", "a.diff", "--yes", "--attach-file", "large.png").err
    assert ask("review", "--patch", "a.diff", "--yes").code == 0
