"""tests/fast.txt, which `./run.sh test --fast` reads."""

import os
import re
import subprocess

from tests.support.user import ROOT

FIXTURES_THAT_INSTALL = {"browser", "chromium", "desktop", "llama", "local", "packages", "temporal"}


def test_every_fast_test_exists_and_needs_no_browser_model_or_server_to_be_installed():
    argv = [ROOT / "run.sh", "test", "--fast", "-n", "0", "--setup-plan", "-p", "no:cacheprovider"]
    planned = subprocess.run(argv, env={"PATH": os.defpath}, capture_output=True, text=True, check=False)
    assert planned.returncode == 0, planned.stderr + planned.stdout[-2000:]
    fixtures = set(re.findall(r"SETUP +\w (\w+)", planned.stdout))
    assert "ask" in fixtures
    assert not fixtures & FIXTURES_THAT_INSTALL
