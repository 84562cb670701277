"""What marks a file as holding keys. Such a file is sent to a seat only if the user names it."""

import re
from pathlib import PurePosixPath

KEY_FILE = re.compile(
    r"\.env(rc|[._-](?!(example|sample|template)$).*)?|.*\.(env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate)"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg)"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?",
    re.IGNORECASE,
)
_BEGIN = r"-----? ?BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY[A-Z ]{0,20}-----?"
# With any quoting, diff mark or line number after it.
LINE_BREAK = r"(?>\\{1,8}+[nr]|[^A-Za-z0-9]|\d{1,9}+\|){1,40}?"
# A key's opening with the start of its body. Code that only mentions the opening line has no such body.
PRIVATE_KEY = re.compile(
    rf"{_BEGIN}(?:{LINE_BREAK})?(?:(?=[A-Za-z0-9+/]{{20}})|(?=(?:Proc-Type|Version|Comment): ))"
    r"|PuTTY-User-Key-File-\d: (?=\S+\s+Encryption)(?s:.{0,4000}?)Private-Lines: \d+"
    r"|LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,24}?(?:UFJJVkFURSBL|BSSVZBVEUgS0|QUklWQVRFIEtF)"  # the same, encoded in base64
)


def is_key_file(name: str) -> bool:
    """For a path inside a repository."""
    path = PurePosixPath(name)
    folders = (folder for folder in path.parent.parts if folder.startswith("."))
    return any(map(KEY_FILE.fullmatch, (path.name, *folders)))
