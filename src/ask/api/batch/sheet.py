"""The results file: a row for each brief, as CSV or JSON Lines."""

import csv
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ask.files import append, replacing
from ask.records.batch import BatchRow
from ask.records.errors import BadInput
from ask.views.document import printable

# Where a cell may begin with a formula. In some countries a spreadsheet starts a cell at every semicolon.
_FORMULA = re.compile(r'(?:^|;)[ "]*+(?=[-=+@＝＋－＠])')


class Sheet:
    def __init__(self, path: Path, briefs: Path, folder: Path) -> None:
        """Raises BadInput, before any call is paid for, if the results could not be put there."""
        self.path, self._suffix = Path(os.path.realpath(path)), path.suffix.lower()
        self._written = folder / "written"  # the hash of each results file that this batch has made
        if self._suffix not in (".csv", ".jsonl"):
            raise BadInput(f"--out {path}: end its name in .csv or .jsonl.")
        if not (self.path.parent.is_dir() and os.access(self.path.parent, os.W_OK)):
            raise BadInput(f"--out {path}: {self.path.parent} is not a folder that you can write in.")
        if self.path.exists() and self.path.samefile(briefs):
            raise BadInput(f"--out {path} is the file of briefs. Give another name.")
        self._require_ours()

    def write(self, rows: Iterable[BatchRow]) -> None:
        # Without the byte-order mark, Excel misreads all but ASCII.
        with replacing(self.path, encoding="utf-8-sig" if self._suffix == ".csv" else "utf-8", newline="") as file:
            if self._suffix == ".csv":
                writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
                writer.writerow(BatchRow.model_fields)
                writer.writerows([_cell(value) for _, value in row] for row in rows)
            else:
                file.writelines(f"{row.model_dump_json()}\n" for row in rows)
            file.flush()
            self._require_ours()
            append(self._written, f"\n{_digest(Path(file.name))}".encode())

    def _require_ours(self) -> None:
        if not self.path.exists():
            return
        ours = self._written.read_text(encoding="ascii", errors="replace").split() if self._written.exists() else []
        if not (self.path.is_file() and (not self.path.stat().st_size or _digest(self.path) in ours)):
            raise BadInput(
                f"{self.path} was not written by this batch, or has been edited since, so it is not overwritten. "
                "Move it or give another --out; finished briefs are not asked again."
            )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        value = " | ".join(
            f"{key}: {each if isinstance(each, str) else ', '.join(each)}" for key, each in value.items()
        )
    elif isinstance(value, list):
        value = ", ".join(value)
    if not isinstance(value, str):
        return value
    return _FORMULA.sub(r"\g<0>'", " ".join(printable(value).split()))
