"""`stand_in.py SOCKET ARGUMENT…` does what `python ARGUMENT…` would, in a fork of the warm process at that socket.

It is for programs that something other than a test starts. The fork gets this process's streams, folder and
environment, gives it its exit code, and is killed if this process ends first.
"""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as line:
    line.connect(sys.argv[1])
    request = json.dumps(["", sys.argv[2:], os.getcwd(), dict(os.environ)])  # noqa: PTH109 - pathlib is slow to load
    socket.send_fds(line, [request.encode()], [0, 1, 2])
    os._exit(int(line.recv(16) or 1))
