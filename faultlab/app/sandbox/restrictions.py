"""Has the kernel back the shims' guards up, where it can without privileges. The supervisor runs it.

Native code and shell commands can then write only in the supervisor's folder, and reach none of the user's servers.
"""

import ctypes
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

_CREATE, _ADD_RULE, _RESTRICT, _NO_NEW_PRIVILEGES = 444, 445, 446, 38
# Landlock's rights, by the version that brought them: writing, making and removing; moving; truncating; Unix sockets.
_RIGHTS = {1: 0x1FF2, 2: 1 << 13, 3: 1 << 14, 9: 1 << 16}
_WRITE_FILE, _CONNECT = 2, 2


def restricted_popen(
    folder: str, allowed: list[int], denied: list[int], only_denied: bool = False
) -> Callable[..., "subprocess.Popen[bytes]"]:
    """With `only_denied`, all else stays open. Raises OSError if the system has no such means, or they fail a test."""
    # Landlock binds one thread and what it starts, so the supervisor stays free to clean up.
    thread = ThreadPoolExecutor(1)
    prefix: list[str] = []
    closed = {*denied, *([] if only_denied else _listening())} - {*allowed}
    if sys.platform == "linux":
        ports = {*range(1 if only_denied else 1024, 65536), *allowed} - closed
        thread.submit(_landlock, None if only_denied else folder, ports).result()
    else:
        prefix = ["/usr/bin/sandbox-exec", "-p", profile(None if only_denied else folder, closed)]

    def popen(argv: list[str], **options: Any) -> "subprocess.Popen[Any]":
        return thread.submit(lambda: subprocess.Popen([*prefix, *argv], **options)).result()

    with tempfile.NamedTemporaryFile() as outside:
        script = 'echo > /dev/null && echo > "$0/probe" && ! (echo > "$1")'
        if (
            popen(
                ["/bin/sh", "-c", "true" if only_denied else script, folder, outside.name], stderr=subprocess.DEVNULL
            ).wait()
            != 0
        ):
            raise OSError(0, "the restrictions failed their test")
    return popen


def profile(folder: str | None, closed: set[int]) -> str:
    """For macOS. The last rule that matches wins."""
    refusals = "".join(f'(deny network-outbound (remote ip "*:{port}"))' for port in sorted(closed))
    if folder is None:
        return f"(version 1)(allow default){refusals}"
    own = f"(subpath {json.dumps(folder, ensure_ascii=False)})"
    return (
        f'(version 1)(allow default)(deny file-write*)(allow file-write* {own} (subpath "/dev"))'
        f'(deny network-outbound)(allow network-outbound (remote ip "localhost:*") (remote unix-socket {own}))'
        '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))'
    ) + refusals


def _listening() -> set[int]:
    if sys.platform != "linux":
        table = subprocess.run(["/usr/sbin/netstat", "-an", "-p", "tcp"], capture_output=True, text=True).stdout
        return {int(port) for port in re.findall(r"\.(\d+) +\*\.\* +LISTEN", table)}
    ports = set()
    for name in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{name}") as file:
            ports |= {int(port, 16) for port in re.findall(r":(\w{4}) \w+:0000 0A ", file.read())}
    return ports


def _landlock(folder: str | None, ports: set[int]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def call(*arguments: int | bytes | None) -> int:
        if (result := libc.syscall(*(ctypes.c_long(it) if isinstance(it, int) else it for it in arguments))) < 0:
            raise OSError(ctypes.get_errno(), "Landlock is not available")
        return int(result)

    # Under its first version no file can move to another folder.
    if (version := call(_CREATE, None, 0, 1)) < 2:
        raise OSError(0, "Landlock is too old")
    rights = sum(bits for since, bits in _RIGHTS.items() if version >= since and folder)
    rules = call(_CREATE, struct.pack("3Q", rights, _CONNECT * (version >= 4), version >= 6 and bool(folder)), 24, 0)
    # Semaphores are files in /dev/shm.
    for path, granted in {folder: rights, "/dev": _WRITE_FILE, "/dev/shm": rights & 0xFFFF}.items() if folder else ():
        with suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_PATH)
            call(_ADD_RULE, rules, 1, struct.pack("=Qi", granted, descriptor), 0)
            os.close(descriptor)
    for port in ports if version >= 4 else ():
        call(_ADD_RULE, rules, 2, struct.pack("2Q", _CONNECT, port), 0)
    libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call(_RESTRICT, rules, 0)
    os.close(rules)
