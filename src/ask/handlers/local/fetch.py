"""The child process that puts one model in the cache. A process can be stopped at once, which a thread cannot.

It prints a line of JSON for each report: `{"progress": [what, done, total]}`, or `{"problem": text}` before it fails.
"""

import io
import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path
from typing import Any

import filelock
import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.utils.tqdm import tqdm

from ask.handlers.local.models import KNOWN, Model, model_named


class Unusable(Exception):
    """The repository has no file that can be run."""


def fetch(model: Model) -> None:
    model.path.parent.mkdir(parents=True, exist_ok=True)
    lock, scratch = filelock.FileLock(model.path.with_suffix(".lock")), model.path.with_suffix(".partial")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        _report(progress=[f"waiting for another download of {model.name}", 0, None])
        lock.acquire()
    try:
        if not model.is_here:
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
            made = _make(model, scratch)
            with made.open("r+b") as file:
                os.fsync(file.fileno())
            made.replace(model.path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _make(model: Model, scratch: Path) -> Path:
    if not model.recipe:
        return _download(model, _gguf_file(model), scratch, shown=True)
    for name in model.recipe.sources:
        _download(model, name, scratch, shown=name.endswith(".safetensors"))
    from ask.handlers.local.convert import convert  # This loads NumPy, which a plain download does not need.

    made = scratch / "converted"
    convert(model.recipe, scratch, made, lambda *done: _report(progress=[f"converting {model.name}", *done]))
    return made


def _gguf_file(model: Model) -> str:
    """The file that is named, else the one of that quantization, else the repository's only one."""
    name = model.file
    if not name.lower().endswith(".gguf"):
        files = [file for file in hub.list_repo_files(model.name) if file.endswith(".gguf") and "mmproj" not in file]
        if not files:
            convertible = ", ".join(known.name for known in KNOWN.values() if known.recipe)
            raise Unusable(f"it has no GGUF file, and only {convertible} can be converted; name a GGUF repository")
        matching = [file for file in files if file.lower().endswith(f"{model.file.lower()}.gguf")]
        if not matching and (len(files) > 1 or model.file != Model.file):
            raise Unusable(f"it has no single {name} file; write local:{model.name}:FILE with one of {files[:12]}")
        name = min(matching or files, key=len)
    if re.search(r"-\d{5}-of-\d{5}\.gguf$", name):
        raise Unusable(f"{name} is one part of a split model; download all the parts and give the first one's path")
    return name


def _download(model: Model, name: str, scratch: Path, *, shown: bool) -> Path:
    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": not shown, "file": io.StringIO()})  # type: ignore[no-untyped-call]

        def display(self, *_: Any, **__: Any) -> None:
            if "{l_bar}" in (self.bar_format or "{l_bar}"):  # Xet adds a second bar, with no real total
                _report(progress=[f"downloading {model.name}", self.n, self.total])

    # With local_dir, a copy in the user's Hugging Face cache is used, and none is left there.
    return Path(hub.hf_hub_download(model.name, name, local_dir=scratch, tqdm_class=Bar))


def _explained(error: BaseException) -> str:
    """The cause and the way out, with no path or address, because it is kept in the run."""
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    match error:
        case Unusable():
            return str(error)
        case errors.GatedRepoError():
            return "it is gated; accept its terms on huggingface.co and set HF_TOKEN"
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return "there is no such repository; check the name, and set HF_TOKEN if it is private"
        case errors.RemoteEntryNotFoundError():
            return "the repository has no such file; check the file's name"
        case errors.HfHubHTTPError():
            status = error.response.status_code
            return f"the hub answered HTTP {status}; retry later, or check HF_TOKEN, HF_ENDPOINT and any proxy"
        case errors.OfflineModeIsEnabled():
            return "it is not downloaded yet and HF_HUB_OFFLINE is set; unset that for one run"
        case OSError(strerror=str(reason)):
            return f"the model cache cannot be written ({reason}); free some space, or set ASK_MODEL_CACHE"
        case ValueError() | LookupError():
            return f"its files are not as expected ({type(error).__name__}); name a GGUF repository of this model"
    return f"the download failed ({type(error).__name__}); check the connection to huggingface.co and run again"


def _report(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinds, so the partial files are removed
    try:
        fetch(model_named(":".join(sys.argv[1:])))
    except Exception as error:  # the hub's errors share no base class
        _report(problem=_explained(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
