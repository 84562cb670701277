"""run.sh, from another working directory."""

import os
import shutil
import subprocess
import sys

from tests.support.user import ROOT


def test_run_sh_builds_its_environment_once_and_keeps_standard_output_clean(tmp_path):
    checkout, elsewhere = tmp_path / "a checkout", tmp_path / "elsewhere"
    shutil.copytree(ROOT / "src", checkout / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "run.sh", checkout)
    # With nothing to download, the launcher's own steps are all that is left to test.
    (checkout / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    (checkout / "backend.py").write_text(BACKEND)
    (checkout / "src/ask/__main__.py").write_text("import os, sys\nprint(os.getcwd(), sys.argv[1:])\n")
    elsewhere.mkdir()
    (elsewhere / "ask.py").write_text("raise SystemExit('the working directory was imported')")
    (elsewhere / "link").symlink_to(checkout / "run.sh")
    env = {"HOME": str(tmp_path), "PATH": f"{sys.base_prefix}/bin{os.pathsep}{os.defpath}", "PIP_NO_INDEX": "1"}

    def launch():
        return subprocess.run(
            ["./link", "two words"], cwd=elsewhere, env=env, capture_output=True, text=True, check=True
        )

    first, second = launch(), launch()
    assert first.stdout == second.stdout == f"{elsewhere} ['two words']\n"
    assert "making a Python environment" in first.stderr
    assert second.stderr == ""


BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(os.path.join(folder, "ask-0-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("ask.pth", os.path.abspath("src"))
        wheel.writestr("ask-0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: ask\\nVersion: 0\\n")
        wheel.writestr("ask-0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("ask-0.dist-info/RECORD", "")
    return "ask-0-py3-none-any.whl"
"""
