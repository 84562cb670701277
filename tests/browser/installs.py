"""Installs the third-party pages that the tests drive: once, without root, at pinned versions."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from tests.support.user import CACHE, need

GRADIO = "gradio==6.34.0"
EDITORS = Path(__file__).with_name("editors")


def _once(name, recipe, install):
    folder = CACHE / f"{name}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


def run(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{argv} failed:\n{done.stdout}{done.stderr}"


def editors():
    """The folder that holds one bundled script for each editor."""
    sources = sorted(path for path in EDITORS.iterdir() if path.is_file())

    def install(folder):
        npm = need("npm")
        shutil.copytree(EDITORS, folder)
        run(npm, "install", "--no-audit", "--no-fund", "--no-package-lock", cwd=folder)
        scripts = [path.name for path in sources if path.suffix == ".js"]
        run(folder / "node_modules/.bin/esbuild", *scripts, "--bundle", "--minify", "--outdir=dist", cwd=folder)

    return _once("editors", b"".join(path.read_bytes() for path in sources), install) / "dist"


def gradio_python():
    return environment("gradio", GRADIO)


def environment(name, *pins):
    """The Python of an environment that has these packages, whose dependencies must not mix with the product's."""

    return _once(name, " ".join([*pins, sys.version]).encode(), lambda folder: venv(folder, *pins)) / "bin/python"


def venv(folder, *requirements):
    # No bytecode: compiling all of it takes longer than the install, and little of it is ever imported.
    if uv := shutil.which("uv"):
        run(uv, "venv", "--no-project", "--python", sys.executable, folder)
        run(uv, "pip", "install", "--python", folder / "bin/python", *requirements)
    else:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "--no-compile", *requirements)
