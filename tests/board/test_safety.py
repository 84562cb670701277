"""Who the board answers, what it serves, and what `doctor --report` keeps to itself."""

import json
import shutil
from pathlib import Path

import httpx

from tests.board import driving
from tests.support.server import answer, error
from tests.support.user import QUEUE


def test_only_its_own_pages_with_the_token_reach_a_run_and_nothing_outside_one(ask, server, board, page, tmp_path):
    run = ask.roundtable().run_dir
    here, calls = f"/runs/{run.name}", len(server.received)
    reads = ["/", "/new", here, f"{here}/record.md", f"{here}/record.html"]
    actions = ("start", "answer", "extend", "finish", "stop", "revise", "retry", "decide", "delete")
    requests = [*(("GET", path) for path in reads), ("POST", "/new"), *(("POST", f"{here}/{a}") for a in actions)]

    assert page.goto(board.url + here).status == page.goto(f"{board.url}{here}?token=wrong").status == 403
    assert "background jobs" not in page.content()
    # This Chromium takes the name to loopback, as a site that rebinds its own name would have it do.
    assert page.goto(board.link.replace("127.0.0.1", driving.FOREIGN)).status == 403
    assert "answers only as" in page.content()

    with board.client() as client, httpx.Client(base_url=board.url, trust_env=False) as stranger:
        for method, path in requests:
            assert stranger.request(method, path, headers={"Origin": board.url}).status_code == 403
            foreign = f"{driving.FOREIGN}:{board.port}"
            for headers in (
                {"Host": foreign, "Origin": f"http://{foreign}"},
                *({"Origin": origin} for origin in (f"http://{foreign}", server.url.removesuffix("/v1"), "null")),
            ):
                assert client.request(method, path, headers=headers).status_code == 403
        assert stranger.get(here, headers={"Accept": "text/event-stream"}).status_code == 403
        assert stranger.post(f"{here}/delete", headers={"Cookie": client.get("/").request.headers["cookie"]}).is_error
        for path in reads:
            served = client.get(path)
            assert served.status_code == 200
            assert "default-src 'none'" in served.headers["content-security-policy"]
        assert len(server.received) == calls

        outside = shutil.copytree(run, ask.home / "outside")
        (ask.runs / "linked").symlink_to(outside)
        for path in ("/runs/linked", "/runs/..%2Foutside", "/runs/%2E%2E", "/runs/%00", "/static/..%2Fapp.py"):
            assert client.get(path).status_code in (404, 405), path
        assert client.get(f"{here}/request.json").is_error
        assert client.post("/runs/linked/delete").is_error
        secret = ask.write("secret.txt", "NOT-FOR-THE-BOARD")
        (response := run / "node-artifacts/handler-alpha/response.md").unlink()
        response.symlink_to(secret)
        assert not any("NOT-FOR-THE-BOARD" in client.get(path).text for path in reads)
        assert outside.exists()

        brief = {"objective": str(secret), "immutable_goal": "A path is only text.", "seat": "alpha"}
        made = client.post("/new", data=brief, follow_redirects=True)
        assert made.status_code == 200
        assert not any(b"NOT-FOR" in file.read_bytes() for file in ask.runs.glob("*/request.json"))
        for wrong, cause in [
            ({"seat": []}, "No seat is chosen"),
            ({"seat": "nobody"}, "nobody"),
            ({"max_spend": "lots"}, "not a number"),
            ({"max_spend": "-1"}, "“Spend at most” should be"),
        ]:
            refused = client.post("/new", data=brief | wrong)
            assert refused.status_code == 400, wrong
            assert cause in refused.text, wrong
    taken = ask("board", "--port", board.port)
    assert taken.code == 2
    assert "it is taken" in taken.err


def test_the_diagnosis_has_versions_and_kinds_of_error_and_nothing_private(ask, server):
    ask.env["PRIVATE_VARIABLE"] = "sk-PRIVATE-0123456789abcdef"
    ask.roster(server.seats("private-a", "private-b", "private-c", key_env="PRIVATE_VARIABLE"))
    server.script("private-a", answer("opt-1", "A private answer."))
    server.script("private-b", error(401, "a private reason"))
    run = ask.roundtable("--attach-file", ask.write("private.txt", "private notes"), "--immutable-goal", "private goal")
    (shutil.copytree(run.run_dir, ask.runs / "private-copy") / "dag.json").write_text("private damage")

    text = Path(ask("doctor", "--report", "--json").json["report"]).read_text()
    facts = json.loads(text)
    assert facts["versions"]["pydantic"]
    assert len(facts["seats"]) == 3
    assert len(facts["runs"]) == 2
    attempts = [each for run in facts["runs"] for call in run.get("calls", []) for each in call["attempts"]]
    assert ("blocked", 401) in [(each["failure"], each["http_status"]) for each in attempts]

    Path(ask.env["ASK_ROSTER"]).write_text("private: [")
    broken = ask("doctor", "--report", "--json")
    text += Path(broken.json["report"]).read_text()
    assert broken.code == 2
    assert '"roster_loads": false' in text
    for private in ("private", "background", "127.0.0.1", "/", run.run_dir.name, Path(QUEUE).stem):
        assert private not in text.lower()
