"""Finds a supervisor's processes and their sockets on any system. The supervisor runs it, and so do the shims."""

from contextlib import suppress

import psutil


def family(supervisor: int, folder: str) -> dict[int, tuple[int, dict[str, str]]]:
    """Each process's parent and variables. An orphan counts if it has the supervisor's variable or folder."""
    began, younger = psutil.Process(supervisor).create_time(), {}
    for pid in set(psutil.pids()) - {supervisor}:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.create_time() >= began and process.status() != psutil.STATUS_ZOMBIE:
                about = process.as_dict(["ppid", "cwd", "environ", "terminal"])
                variables = about["environ"] or {}
                # One with a terminal is the user's, who is having a look.
                is_there = f"{about['cwd']}/".startswith(f"{folder}/") and not about["terminal"]
                is_known = is_there or variables.get("FAULTLAB_SUPERVISOR") == folder
                younger[pid] = (supervisor if is_known else about["ppid"], variables)
    pids = [supervisor]
    for parent in pids:
        pids += [pid for pid, about in younger.items() if about[0] == parent]
    return {pid: younger[pid] for pid in pids[1:]}


def listening(supervisor: int, folder: str) -> set[str]:
    """Ports, and the names of Unix sockets."""
    found: set[str] = set()
    with suppress(psutil.Error):
        for pid in family(supervisor, folder):
            with suppress(psutil.Error):
                # Node pads an abstract name with NULs, which are shown as @.
                addresses = (it.laddr for it in psutil.Process(pid).net_connections("all") if it.laddr and not it.raddr)
                found.update(it.rstrip("@") if isinstance(it, str) else str(it[1]) for it in addresses)
    return found
