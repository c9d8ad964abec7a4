"""A container's first process. It fetches the supervisor's two sockets from faultlab, and becomes the supervisor."""

import runpy
import socket
import sys
from pathlib import Path

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as handover:
        handover.connect(sys.argv[1])
        ends = socket.recv_fds(handover, 1, 2)[1]
    sys.argv[1:] = [*map(str, ends), "share"]
    runpy.run_path(str(Path(__file__).parents[2] / "processes/supervisor_main.py"), run_name="__main__")
