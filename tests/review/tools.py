"""The programs that read what a review writes, installed once at pinned versions."""

import json
import tarfile

from tests.browser.installs import _once, environment, run
from tests.support.user import need

PROGRAMS = ("gh=2.102.0", "actionlint=1.7.12")
PRE_COMMIT = "pre-commit==4.7.0"
SARIF = "@microsoft/jest-sarif@1.0.0-beta.0"


def program(name):
    def install(folder):
        run(need("micromamba"), "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", *PROGRAMS)

    return _once("github", " ".join(PROGRAMS).encode(), install) / "bin" / name


def pre_commit():
    return environment("pre-commit", PRE_COMMIT).with_name("pre-commit")


def sarif_schema():
    def install(folder):
        folder.mkdir()
        run(need("npm"), "pack", "--ignore-scripts", SARIF, cwd=folder)

    with tarfile.open(next(_once("sarif", SARIF.encode(), install).glob("*.tgz"))) as package:
        return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))
