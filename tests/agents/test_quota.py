"""What remains of a subscription, as the real claude and codex report it from a loopback server."""

import base64
import json
import ssl
import time
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
import trustme

from ask.records.base import now
from ask.views.quota import remaining
from tests.agents.mcp_client import BRIEF, connected
from tests.agents.seats import python_program, recording_program
from tests.agents.vendors import events
from tests.board.driving import Board
from tests.support.server import Say, error
from tests.support.user import QUEUE, flat

SOON, LATER = (int(time.time()) // 60 * 60 + hours * 3600 for hours in (3, 90))
CLAUDE, CODEX = ({"provider": "cli", "program": name} for name in ("claude", "codex"))


def moment(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def health(ask, **seats):
    ask.roster(seats)
    return {row["seat"]: row for row in ask("doctor", "--json").json["seats"]}


def ready(rows):
    return {name for name, row in rows.items() if row["ready"]}


def some_time_on(**span):
    return mock.patch("ask.handlers.agents.account.now", return_value=now() + timedelta(**span))


def limits(status="allowed", claim="five_hour", used=0.4, reset=SOON, **more):
    """The headers by which Anthropic tells claude of its quota."""
    said = {"status": status, "representative-claim": claim, "reset": reset, "5h-utilization": used, "5h-reset": SOON}
    said |= {"7d-utilization": 0.1, "7d-reset": LATER} | {name.replace("_", "-"): more[name] for name in more}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in said.items()}


def answer_with(headers):
    def reply(got):
        got.begin(200, {"Content-Type": "text/event-stream", **headers})
        for event in events(got, Say("Use PostgreSQL.")):
            got.event(event)

    return reply


def refusal_with(headers):
    return error(429, "no", headers, type="rate_limit_error")


def codex_limit(used):
    windows = {"primary_window": (used, 5 * 3600, SOON), "secondary_window": (30, 7 * 86400, LATER)}
    return {"allowed": used < 100, "limit_reached": used >= 100} | {
        name: {"used_percent": percent, "limit_window_seconds": length, "reset_after_seconds": 1, "reset_at": reset}
        for name, (percent, length, reset) in windows.items()
    }


@pytest.fixture
def codex_plan(real, ask):
    """Logs codex in to a dummy ChatGPT plan, of whose five hours it has used so many percent."""

    def log_in(used, folder=".codex", **more):
        claims = {"sub": folder, "exp": LATER, "https://api.openai.com/auth": {"chatgpt_account_id": "dummy"}}
        token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.x"
        tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "dummy"}
        ask.write(ask.home / folder / "auth.json", json.dumps({"tokens": tokens, "last_refresh": now().isoformat()}))
        ask.write(ask.home / folder / "config.toml", f'chatgpt_base_url = "{real.root}/backend-api"')
        real.usage[token] = {"plan_type": "plus", "rate_limit": codex_limit(used), **more}

    return log_in


@pytest.fixture
def claude_plan(real, ask):
    """Gives claude a stored dummy login. Its usage endpoint cannot be moved, so the proxy answers for it."""
    authority, certificate = trustme.CA(), ask.home / "certificate.pem"
    authority.cert_pem.write_to_path(certificate)
    real.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("api.anthropic.com").configure_cert(real.tls)
    ask.env["NODE_EXTRA_CA_CERTS"] = str(certificate)
    wrapper = ask.bin / "claude"
    wrapper.write_text(wrapper.read_text().replace("export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1\n", ""))
    del ask.env["CLAUDE_CODE_OAUTH_TOKEN"]
    login = {"accessToken": "stored", "refreshToken": "dummy", "expiresAt": LATER * 1000, "subscriptionType": "max"}
    login["scopes"] = ["user:inference", "user:profile"]
    ask.write(ask.home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))

    def log_in(extra_usage=None, **used):
        resets = datetime.fromtimestamp(SOON, UTC).isoformat()
        real.usage["stored"] = {name: {"utilization": percent, "resets_at": resets} for name, percent in used.items()}
        real.usage["stored"]["extra_usage"] = extra_usage

    return log_in


def test_the_preview_and_doctor_show_what_remains_and_five_seats_cost_one_read(real, codex_plan, ask):
    codex_plan(40)
    ask.roster({f"c{n}": CODEX for n in range(5)} | {"g": {"provider": "cli", "program": "gemini"}})
    shown = (
        f"c0, c1, c2, c3 and c4: 60% left for 5 hours, resets {moment(SOON)}; "
        f"70% left for 7 days, resets {moment(LATER)} (read just now)"
    )

    previewed = ask("roundtable", QUEUE, "--dry-run")
    assert len(real.usage_reads) == 1
    seats = ask("roundtable", QUEUE, "--dry-run", "--json").json["preview"]["seats"]
    with connected(ask) as agent:
        for_agents = agent("preview", brief=BRIEF)["text"]
    assert len(real.usage_reads) == 1
    checked = ask("doctor")
    assert len(real.usage_reads) == 2

    for text in (previewed.out, for_agents, checked.out):
        assert shown in flat(text)
        assert "g: not reported" in flat(text)
    assert [window["used"] for window in seats[0]["quota"]["windows"]] == [0.4, 0.3]
    assert seats[-1]["quota"] is None
    assert real.received == []


def test_the_board_shows_it_in_the_form_and_in_a_preview(codex_plan, ask):
    codex_plan(40)
    ask.roster({"c": CODEX, "g": {"provider": "cli", "program": "gemini"}})
    run = ask("roundtable", QUEUE, "--dry-run", "--json").run_dir.name
    with Board(ask) as board, board.client() as client:
        for page in (client.get("/new").text, client.get(f"/runs/{run}").text):
            assert f"60% left for 5 hours, resets {moment(SOON)}" in page
            assert "not reported" in page


def test_a_login_that_is_out_of_quota_is_not_ready_until_it_resets_and_others_are(codex_plan, ask, seats):
    codex_plan(100)
    codex_plan(5, ".codex-work")
    ask.env["MINE"] = "dummy-key"

    rows = health(ask, main=CODEX, work=CODEX | {"profile": "work"}, keyed=CODEX | {"key_env": "MINE"})

    assert ready(rows) == {"work", "keyed"}
    assert f"out of quota until {moment(SOON)}" in rows["main"]["problem"]
    assert rows["work"]["quota"]["windows"][0]["used"] == 0.05
    assert rows["keyed"]["quota"] is None
    assert seats.route(program="codex").problem
    with some_time_on(hours=4):
        route = seats.route(program="codex")
    assert route.problem is None
    assert [window.name for window in route.quota.windows] == ["7 days"]


def test_a_failed_read_does_not_erase_a_spent_quota(real, codex_plan, ask):
    codex_plan(100)
    assert not ready(health(ask, main=CODEX))
    real.usage.clear()
    assert "out of quota" in health(ask, main=CODEX)["main"]["problem"]


def test_a_run_does_not_call_a_seat_that_is_out_of_quota(real, codex_plan, ask, server):
    codex_plan(100)
    ask.roster(server.seats("alpha", "bravo", "charlie") | {"spent": CODEX})
    done = ask.roundtable()
    assert done.json["removed_seats"] == ["spent"]
    assert "out of quota" in done.receipt("spent")["detail"]
    assert real.received == []


def test_codex_with_credits_stays_ready_and_the_user_is_told_that_it_pays(codex_plan, ask):
    codex_plan(100, credits={"has_credits": True, "unlimited": False, "balance": "12"})
    row = health(ask, main=CODEX)["main"]
    assert row["ready"]
    assert "spend paid credits" in row["warnings"][0]


@pytest.mark.parametrize(("general", "own", "able"), [(100, 5, {"spark"}), (5, 100, {"unnamed", "other"})])
def test_a_codex_model_with_a_quota_of_its_own_goes_by_that_alone(general, own, able, codex_plan, ask):
    spark = {"limit_name": "GPT-Spark", "metered_feature": "codex_spark", "rate_limit": codex_limit(own)}
    codex_plan(general, additional_rate_limits=[spark])
    rows = health(ask, unnamed=CODEX, other=CODEX | {"model": "gpt-6"}, spark=CODEX | {"model": "gpt-spark"})
    assert ready(rows) == able


def test_a_plans_quota_is_forgotten_once_codex_is_logged_in_to_an_api_account(codex_plan, ask):
    codex_plan(100)
    assert ready(health(ask, main=CODEX)) == set()
    ask.write(ask.home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": "dummy"}))
    row = health(ask, main=CODEX)["main"]
    assert (row["ready"], row["quota"]) == (True, None)


@pytest.mark.parametrize(
    ("plan", "able"),
    [
        ({"five_hour": 40, "seven_day_opus": 100}, {"sonnet", "unnamed"}),
        ({"five_hour": 100}, set()),
        ({"five_hour": 100, "extra_usage": {"is_enabled": True, "utilization": 5}}, {"opus", "sonnet", "unnamed"}),
        ({"five_hour": 100, "extra_usage": {"is_enabled": True, "utilization": 100}}, set()),
    ],
)
def test_claude_is_asked_for_its_quota_with_no_call_to_a_model(plan, able, real, claude_plan, ask):
    claude_plan(**plan)
    rows = health(ask, opus=CLAUDE | {"model": "claude-opus-5"}, sonnet=CLAUDE | {"model": "sonnet"}, unnamed=CLAUDE)
    assert ready(rows) == able
    assert rows["sonnet"]["quota"]["windows"][0]["used"] == plan["five_hour"] / 100
    assert (real.usage_reads, real.received) == (["stored"], [])


def test_what_claude_says_in_a_reply_is_remembered_with_its_age_for_that_login_alone(real, seats, ask):
    real.script("m1", answer_with(limits()))
    assert health(ask, main=CLAUDE)["main"]["quota"] is None  # a token may not read the usage endpoint

    seats.call(program="claude", model="m1")

    assert f"60% left for 5 hours, resets {moment(SOON)}; 90% left for 7 days" in flat(ask("doctor").out)
    with mock.patch("ask.views.quota.now", return_value=now() + timedelta(hours=2)):
        assert remaining(seats.route(program="claude").quota).endswith("(read 2 hours ago)")
    assert seats.route(program="claude", keep_keys=True).quota is None
    ask.env["CLAUDE_CODE_OAUTH_TOKEN"] = "another-login"
    assert seats.route(program="claude").quota is None


def test_claude_is_not_called_again_until_the_quota_that_it_ran_out_of_resets(real, seats):
    real.script("m1", refusal_with(limits("rejected", used=1.02)), "Use PostgreSQL.")
    assert seats.failure(program="claude", model="m1").lasting

    assert f"out of quota until {moment(SOON)}" in seats.route(program="claude").problem
    assert seats.failure(program="claude", model="m1").outcome == "rate_limited"
    assert len(real.received) == 1
    with some_time_on(hours=4):
        assert seats.call(program="claude", model="m1").text == "Use PostgreSQL."


def test_one_models_spent_quota_leaves_claudes_other_models_ready(real, seats):
    real.script("my-opus", refusal_with(limits("rejected", "seven_day_opus", reset=LATER)))
    real.script("m1", answer_with(limits()))

    failure = seats.failure(program="claude", model="my-opus")
    seats.call(program="claude", model="m1")

    assert (failure.outcome, failure.lasting, failure.retry_after) == ("rate_limited", False, None)
    assert moment(LATER) in seats.route(program="claude", model="opus").problem
    assert seats.route(program="claude", model="sonnet").problem is None


def test_claude_on_extra_usage_stays_ready_and_the_receipt_says_that_it_paid(real, seats):
    real.script("m1", answer_with(limits("rejected", used=1.02, overage_status="allowed")))
    assert "spent paid credits" in seats.call(program="claude", model="m1").warnings[0]
    route = seats.route(program="claude")
    assert route.problem is None
    assert "spend paid credits" in route.warnings[0]


def test_a_passing_rate_limit_is_not_taken_for_a_spent_quota(real, seats):
    real.script("m1", refusal_with({}))
    seats.failure(program="claude", model="m1")
    route = seats.route(program="claude")
    assert (route.problem, route.quota) == (None, None)


def test_a_spent_quota_with_no_reset_time_does_not_keep_a_seat_out_for_good(seats, ask):
    info = {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": 1e99, "utilization": "much"}
    recording_program(ask, "claude", {"type": "rate_limit_event", "rate_limit_info": info})
    seats.failure(program="claude")
    assert "out of quota;" in seats.route(program="claude").problem
    with some_time_on(minutes=11):
        assert seats.route(program="claude").problem is None


@pytest.mark.parametrize("says", ["not JSON", {"id": 2, "result": {"rateLimits": 7}}])
def test_a_program_that_answers_nonsense_or_a_damaged_cache_leaves_the_quota_not_reported(says, ask):
    python_program(ask, "codex", f"print(json.dumps({says!r}))")
    assert health(ask, main=CODEX)["main"]["quota"] is None
    (kept,) = ask.home.glob("**/logins/codex-*.json")
    kept.write_text('{"quota": [')
    assert "main: not reported" in ask("roundtable", QUEUE, "--dry-run").out


def test_a_preview_starts_nothing_that_a_saved_run_could_have_chosen(ask):
    started = ask.home / "started"
    python_program(ask, "codex", f"open({str(started)!r}, 'a').write(os.environ.get('CODEX_HOME', 'main'))")
    ask.roster({"wrapped": CODEX | {"command": ["codex"]}, "elsewhere": CODEX | {"profile": str(ask.cwd)}})

    assert ask("roundtable", QUEUE, "--dry-run").code == 0
    assert not started.exists()
    ask("doctor")
    assert started.read_text() == str(ask.cwd)
