"""Ten times the seats, or ten times the attachments, may cost at most ten times the added time and memory.

The seats share one copy of their packet, so 7 MB to 50 of them must stay under 300 MiB.
"""

import tempfile
from pathlib import Path

from evals.timing import MIB, SteadyServer, hold, race, roundtable
from tests.support.user import QUEUE, ROOT, User

REPEATS = 5


def main() -> None:
    code = "".join(path.read_text() for path in sorted((ROOT / "src").rglob("*.py"))).encode()
    with tempfile.TemporaryDirectory() as folder, SteadyServer() as server:

        def seats(count):
            return roundtable(f"{count} seats", User(Path(folder, f"seats-{count}")), server, count, QUEUE)

        def attached(mib, count=5):
            user, size = User(Path(folder, f"files-{mib}")), int(mib * MIB)
            user.write("code.txt", (code * (size // len(code) + 1))[:size].decode(errors="ignore"))
            return roundtable(
                f"{count} seats, {mib:g} MiB attached", user, server, count, QUEUE, "--attach-file", "code.txt"
            )

        pairs = {"10 to 100 seats": (seats(10), seats(100)), "0.4 to 4 MiB": (attached(0.4), attached(4))}
        race([command for pair in pairs.values() for command in pair], server, REPEATS)
        race([largest := attached(7, 50)], server, 1)
    hold(
        {
            f"growth of {name} from {step}": (large.median(figure) / small.median(figure), 10)
            for step, (small, large) in pairs.items()
            for figure, name in (("added", "added time"), ("peak", "peak memory"))
        }
        | {"peak MiB for 7 MiB to 50 seats": (largest.median("peak"), 300)}
    )
