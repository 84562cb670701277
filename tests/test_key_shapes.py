"""The key gate finds keys however they are wrapped, and leaves alone what only resembles one."""

import base64
import hashlib
import json
import os
from urllib.parse import quote, quote_plus

import pytest

from ask import key_gate
from ask.key_gate import MASK, Origin, masked


def noise(seed, length):
    """Base64 that looks random and is the same each time, so that this file holds nothing shaped like a key."""
    return base64.b64encode(hashlib.shake_128(str(seed).encode()).digest(length)).decode()[:length]


def letters(seed, length):
    return noise(seed, length).replace("+", "x").replace("/", "y")


BEGIN, END = (f"-----{side} RSA " + "PRIVATE KEY-----" for side in ("BEGIN", "END"))
BODY = [*(noise(number, 64) for number in range(12)), noise("last", 23) + "="]
HEADERS = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + "0F" * 16, ""]
KEYS = {
    "whole": [BEGIN, *BODY, END],
    "encrypted": [BEGIN, *HEADERS, *BODY, END],
    "no closing line": [BEGIN, *BODY],
    "encrypted with no closing line": [BEGIN, *HEADERS, *BODY],
    "no opening line": [*BODY, END],
}
TOKEN = "ghp_" + letters("token", 36)
HELD = "dummy" + "9f8e7d6c+5b4a3Zq/w1v~T0s?R=="


def prefixed(prefix):
    return lambda lines: "\n".join(prefix.format(number) + line for number, line in enumerate(lines, 1))


WRAPPINGS = {
    "plain": "\n".join,
    "timestamps": prefixed("2026-01-01T10:00:{:02}.1234567Z "),
    "job and step": prefixed("deploy (ubuntu-latest, 3.11)\tWrite the deploy key\t2026-01-01T10:00:{:02}.1234567Z "),
    "grep": prefixed("deploy/prod.yaml-{}-"),
    "compose": prefixed("web-1  | "),
    "cat -n": prefixed("{:6}\t"),
    "JSON log": lambda lines: "\n".join(json.dumps({"log": line + "\n", "stream": "stdout"}) for line in lines),
    "URL": lambda lines: quote("\n".join(lines)),
    "form": lambda lines: quote_plus("\n".join(lines)),
    "XML": "&#10;".join,
}


@pytest.fixture(autouse=True)
def _a_gate_that_knows_no_key(monkeypatch):
    for name in ("_keys", "_variables", "_fingerprints"):
        monkeypatch.setattr(key_gate, name, set())
    for name in filter(key_gate.holds_a_key, list(os.environ)):
        monkeypatch.delenv(name)


def pieces_of_the_body(text):
    return [line[start : start + 8] for line in BODY for start in (0, 8, 16) if line[start : start + 8] in text]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_private_key_is_masked_whatever_stands_between_its_lines(wrapping, key):
    text = masked(f"It begins here.\n{WRAPPINGS[wrapping](KEYS[key])}\nAnd it ends here.")
    assert pieces_of_the_body(text) == []
    assert text.startswith("It begins here.")
    assert text.endswith("And it ends here.")


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_private_key_is_masked_when_it_is_cut_in_its_first_line(wrapping):
    text = WRAPPINGS[wrapping](KEYS["whole"])
    assert pieces_of_the_body(masked(text[: text.index(BODY[0][:8]) + 40], cut=True)) == []


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_private_key_is_masked_when_a_program_prints_it_bit_by_bit(wrapping):
    data, written = WRAPPINGS[wrapping](KEYS["encrypted"]).encode(), []
    relay = key_gate.Relay(written.append)
    for start in range(0, len(data), 7):
        relay(data[start : start + 7])
    relay.close()
    assert pieces_of_the_body(b"".join(written).decode()) == []


@pytest.mark.parametrize(
    "between",
    [
        "if text.startswith(opening):\n    return parse(text)",
        "key = readPKCS8EncodedRSAPrivateKeyFromPEMString(text)",
        "// See src/main/java/org/example/framework/boot/ssl/pem/Pkcs8PemPrivateKeyParser.java",
        f"digest = '{hashlib.sha256().hexdigest()}'",
        "# " + "=" * 100,
        "certificate = '''" + "\n".join(["-----BEGIN CERTIFICATE-----", *BODY, "-----END CERTIFICATE-----"]) + "'''",
    ],
    ids=["code", "long name", "long path", "digest", "rule", "certificate"],
)
def test_code_that_mentions_the_markers_stays_readable(between):
    code = f'opening = "{BEGIN}"  # as in RFC 7468\n{between}\nclosing_line_of_a_key = "{END}"\n'
    assert masked(code) == code


def test_a_long_name_straight_after_the_opening_line_is_not_taken_for_a_key():
    code = f'text = text.replace("{BEGIN}", "");\nprivateKeyWithoutHeaders = text.replace("{END}", "");'
    assert masked(code) == code


def test_the_headers_in_a_url_do_not_hide_a_short_key():
    line = BODY[0][:32] + BODY[1][:32].upper()
    assert line[:8] not in masked(quote("\n".join([BEGIN, *HEADERS, line])))


@pytest.mark.parametrize(
    "before", ["\x1b[32m", "\x1b[m", "\x1b[01;31m\x1b[K", "\\u001b[1m", "Bearer%20", "a%3d", "a%2520", "\\u003d", "\\n"]
)
def test_a_token_is_masked_straight_after_an_escape(before):
    assert masked(f"{before}{TOKEN} next") == f"{before}{MASK} next"
    assert masked(before + TOKEN[:12], cut=True) == before + MASK


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ("key: {}", "csk-" + letters(1, 48).lower()),
        ("key: {}", "sk-" + "admin-" + "-".join(letters(number, 12) for number in range(5))),
        ("key: {}", ".".join(["eyJ" + letters(1, 30), "eyJ" + letters(2, 30), letters(3, 40)])),
        ("aws_secret_access_key = {}\n", noise(2, 40)),
        ("export AWS_SECRET_ACCESS_KEY='{}'", noise(3, 40)),
        ('"SecretAccessKey": "{}",', noise(4, 40)),
        ("Post to https://{}.", "hooks.slack" + ".com/services/" + "T0DUMMY00/B0DUMMY00/" + letters(5, 24)),
    ],
    ids=["Cerebras", "OpenAI", "JWT", "AWS file", "AWS variable", "AWS reply", "Slack"],
)
def test_a_vendors_secret_is_masked_by_its_shape(setting, secret):
    assert masked(setting.format(secret)) == setting.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        ".sk-admin-panel-sidebar-collapsed-item { color: red }",
        "sk-proj-overview__headerRow--col-12",
        "aws_secret_access_key = settings.aws_secret_access_key",
        "https://hooks.slack.com/services/YOUR/WEBHOOK/URL",
        "task-" + letters(1, 30),
    ],
)
def test_a_name_that_resembles_a_token_is_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize("form", [quote(HELD), quote(HELD, safe=""), quote_plus(HELD)])
def test_a_held_key_is_masked_in_a_url(form):
    key_gate.hold(HELD)
    assert masked(f"GET /?key={form}&page=2") == f"GET /?key={MASK}&page=2"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("user", ["", ":", "a:", "me:"])
@pytest.mark.parametrize("after", ["", ":", "\r\n"])
def test_a_held_key_is_masked_in_base64_at_any_alignment(encode, user, after):
    key_gate.hold(HELD)
    left = masked(encode(f"{user}{HELD}{after}".encode()).decode()).replace(MASK, "").rstrip("=")
    assert len(left) <= len(user + after) * 4 // 3 + 3


@pytest.mark.parametrize("variable", ["PGPASSWORD", "DB_PASS", "SSHPASS", "MYSQL_PWD", "OPENAIKEY", "VAULT_SECRET_ID"])
def test_a_secret_is_masked_however_its_variable_is_spelt(monkeypatch, variable):
    monkeypatch.setenv(variable, HELD)
    assert masked(f"It is {HELD}.") == f"It is {MASK}."


@pytest.mark.parametrize("variable", ["PWD", "OLDPWD", "GIT_ASKPASS", "PROXY_BYPASS", "PASS_RATE", "MONKEY", "COMPAT"])
def test_a_variable_that_only_sounds_secret_holds_no_key(variable):
    assert not key_gate.holds_a_key(variable)


@pytest.mark.parametrize("origin", Origin)
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PARTITION_KEY", "customer_account_id"),
        ("SORT_KEY", "customerAccountId"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("SSH_PRIVATE_KEY", "/home/nobody/.ssh/id_ed25519"),
        ("AWS_SECRET_ID", "prod/payments/database-v2"),
        ("AWS_SECRET_ID", "arn:aws:secretsmanager:us-east-1:123456789012:secret:prod/db-a1B2c3"),
    ],
)
def test_a_value_that_only_names_something_is_left_alone(monkeypatch, variable, value, origin):
    monkeypatch.setenv(variable, value)
    assert masked(f"Use {value} here.", origin) == f"Use {value} here."


@pytest.mark.parametrize("variable", ["DB_PASS", "SECRET_KEY", "SIGNING_KEY", "NAMED_BY_THE_ROSTER"])
def test_a_secret_that_is_made_of_words_is_masked(monkeypatch, variable):
    key_gate.watch(["NAMED_BY_THE_ROSTER"])
    monkeypatch.setenv(variable, "four-dummy-words-together")
    assert masked("It is four-dummy-words-together.") == f"It is {MASK}."
