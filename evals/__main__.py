"""`./run.sh eval [NAME…]` runs the evals, and `./run.sh bench [NAME…]` the files named bench-*.

Those named slow-* take minutes each, and run only when a NAME matches them. So do those named replay-*, which
take a file of recorded answers: `./run.sh eval NAME -- FILE`.
"""

import runpy
import sys
import time
import traceback
from pathlib import Path

import pytest


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    arguments, given = arguments[:split], arguments[split + 1 :]
    bench, wanted = "--bench" in arguments, [each for each in arguments if each != "--bench"]
    files = [path for path in sorted(Path(__file__).parent.glob("*-*.py")) if path.name.startswith("bench-") == bench]
    chosen = [path for path in files if any(word in path.stem for word in wanted)]
    chosen = chosen if wanted else [path for path in files if not path.name.startswith(("slow-", "replay-"))]
    if not chosen:
        print("No name matches. There are:", *(path.stem for path in files), sep="\n  ", file=sys.stderr)
        return 2
    counts = dict.fromkeys(("passed", "failed", "skipped"), 0)
    for path in chosen:
        began, outcome = time.monotonic(), "passed"
        try:
            runpy.run_path(str(path))["main"](*given)
        except pytest.skip.Exception as reason:
            outcome = "skipped"
            print(reason)
        except (Exception, pytest.fail.Exception):
            outcome = "failed"
            traceback.print_exc()
        counts[outcome] += 1
        print(f"{outcome.upper()} {path.stem} ({time.monotonic() - began:.0f} s)", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return int(counts["failed"] > 0)


sys.exit(main(sys.argv[1:]))
