"""Words the likely cause when an app fails to run or to call the twin."""

import re

from faultlab.app.errors import AppError
from faultlab.app.processes.process import Process
from faultlab.manifest import Manifest

_NO_NETWORK = r"name resolution|Name or service not known|Network is unreachable|EAI_AGAIN|ENOTFOUND|ENETUNREACH"
_CAUSES = {
    r"(?i)address already in use|EADDRINUSE": "its port is taken, so have it listen on {port}",
    r"No module named|Cannot find (module|package)": (
        "a package is missing, so activate the app's environment or install it in `build`"
    ),
}
_CAUSES_WHEN_CONFINED = {
    _NO_NETWORK: "it seems to need the network, which only `build` may use",
    r"Connection refused|ECONNREFUSED": (
        'it seems to need a server, and is kept from yours. For PostgreSQL set database = "postgres", '
        "and have `start` run any other database or queue itself"
    ),
    "faultlab does not let the app reach": "it seems to need the network, which only `build` may use",
}


def failure(name: str, process: Process) -> AppError:
    output = process.output.tail()
    causes = _CAUSES | (_CAUSES_WHEN_CONFINED if name != "build" else {})
    cause = next((cause for sign, cause in causes.items() if re.search(sign, output)), None)
    if process.status == 127:
        cause = "a program in it was not found on PATH"
    elif process.status == 0:
        cause = "it must keep running, in the foreground"
    return AppError(f"`{name}` {process.how_it_ended()}{f': {cause}' if cause else ''}.", output)


def why_no_writes(manifest: Manifest, other_databases: list[str]) -> str:
    """The likely cause, when the app's facts changed and no database write was seen."""
    if other_databases:
        return other_databases[0]
    if manifest.app.database is None:
        return "Its state is behind host_ports, where faultlab cannot see or fail a write."
    return "Check that the app uses {database_url}, through a driver that faultlab can see."


def why_no_calls(manifest: Manifest, shims: set[str]) -> str:
    commands = " ".join(filter(None, (manifest.app.start, *manifest.app.worker)))
    for variable in ("PYTHONPATH", "NODE_OPTIONS"):
        if f"{variable}=" in commands and not re.search(rf"\$\{{?{variable}", commands):
            return f"The command sets {variable}, which drops faultlab's shim. Set it under [app.env] instead."
    if re.search(r"python[\d.]* +(-\w+ +)*-[a-zA-Z]*[IES]", commands):
        return "Python's -I, -E and -S options skip faultlab's shim. Start the app without them."
    if shims & {"python-sdk", "node-sdk"}:
        return (
            "The app's Stripe SDK is redirected to the twin, but made no call. Check that the step "
            "reaches the code that calls Stripe, and that [app.env] sets the variable that holds its key."
        )
    if shims:
        return (
            "faultlab's shim was loaded, but the app did not use the official Stripe SDK. Check that the "
            "step reaches the code that calls Stripe. If the app has its own client, pass it {stripe_url} "
            "in [app.env]."
        )
    return (
        "No shim was loaded. Only Python and Node apps are redirected, through PYTHONPATH and NODE_OPTIONS, "
        "which the command must pass on. Give any other app {stripe_url} as its API base, in [app.env]."
    )
