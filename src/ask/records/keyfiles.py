"""What marks a file as holding keys. Such a file is sent to a seat only if the user names it."""

import re
from pathlib import PurePosixPath

KEY_FILE = re.compile(
    r"\.env(rc|[._-](?!(example|sample|template)$).*)?|.*\.(env|pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate)"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg)"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini))?",
    re.IGNORECASE,
)


def is_key_file(name: str) -> bool:
    """For a path inside a repository."""
    path = PurePosixPath(name)
    folders = (folder for folder in path.parent.parts if folder.startswith("."))
    return any(map(KEY_FILE.fullmatch, (path.name, *folders)))
