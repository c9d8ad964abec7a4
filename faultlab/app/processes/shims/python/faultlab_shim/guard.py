"""Notes the servers and SQLite files that the app turns to, and refuses servers where no namespace does.

The setting WATCH is "note" in a namespace, "refuse" without one, and "build" for the one command that has the network.
"""

from __future__ import annotations

import _socket
import errno
import os

from . import ROUTES, SETTINGS
from .places import is_own, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

IPV6 = _socket.AF_INET6
_WATCH = SETTINGS.get("WATCH")
_LOCAL = {"", "localhost", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1", _socket.gethostname().lower()}
_allowed = set(SETTINGS.get("PORTS", "").split())
_noted: set[str] = set()


def note(kind: str, target: str) -> None:
    line = f"{kind}\t{target}".replace("\n", " ") + "\n"
    if line not in _noted:
        _noted.add(line)
        try:
            file = os.open(f"{SETTINGS['FOLDER']}/shims/.attempts", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            os.write(file, os.fsencode(line))
            os.close(file)
        except OSError:
            return


def allows(host: str, port: object, kind: str = "server") -> bool:
    """A host that begins with / or @ is a Unix socket."""
    is_unix = host[:1] in ("/", "@")
    is_here = is_unix or is_local(host)
    key = host if is_unix else str(port)
    if is_here and (key in _allowed or (host[:1] == "/" and f"{resolve(host)}/".startswith(SETTINGS["FOLDER"] + "/"))):
        return True
    if _WATCH == "refuse" and is_here and host[:1] != "/" and key in _listening():
        _allowed.add(key)
        return True
    if _WATCH == "build" and kind == "server" and key not in SETTINGS["DATABASE_PORTS"].split():
        return True
    note(kind, host if is_unix else f"{host.rpartition('@')[2]}:{port if str(port).isdigit() else ''}")
    return _WATCH not in ("refuse", "build")


def refusal(host: str) -> str:
    return f"Connection refused: faultlab does not let the app reach {host.rpartition('@')[2] or 'this machine'}"


def is_local(host: str) -> bool:
    name = host.lower().strip("[]").rstrip(".")
    return name in _LOCAL or name.endswith(".localhost") or (name.startswith("127.") and is_numeric(name))


def is_numeric(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def _listening() -> list[str]:
    import subprocess

    return subprocess.run(SETTINGS["LISTENING"].split("\n"), capture_output=True, text=True, env={}).stdout.split("\n")


def check_address(_: Any, address: Any) -> None:
    if isinstance(address, (str, bytes)):
        name = os.fsdecode(address)
        host, port = f"@{name[1:]}" if name[:1] == "\0" else os.path.abspath(name), 0
    elif isinstance(address, tuple) and isinstance(address[0], (str, bytes)):
        host, port = os.fsdecode(address[0]), address[1]
    else:
        return
    if not allows(host, port):
        raise ConnectionRefusedError(errno.ECONNREFUSED, refusal(host))


def check_lookup(host: Any, port: Any = None, *_: Any) -> None:
    name = os.fsdecode(host) if isinstance(host, (str, bytes)) else ""
    is_stripe = SETTINGS["GUARD"] and f".{name}".lower().rstrip(".").endswith(".stripe.com")
    if is_stripe or not (is_local(name) or is_numeric(name) or allows(name, port)):
        raise _socket.gaierror(-2, f"faultlab does not let the app reach {name}")


def sqlite_file(database: Any) -> str | None:
    name = os.fsdecode(database) if isinstance(database, (str, bytes, os.PathLike)) else ""
    if name.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        name = "" if "mode=memory" in name else unquote(urlsplit(name).path)
    return None if name in ("", ":memory:") else name


def check_sqlite(database: Any) -> None:
    if (path := sqlite_file(database)) and _WATCH != "build":
        note("sqlite", resolve(path))
        if SETTINGS.get("COPY") and not is_own(resolve(path), SETTINGS["FOLDER"]):
            raise PermissionError(errno.EACCES, "faultlab does not let the app open your own database", path)


def _port_for(host: str, port: object) -> int | None:
    if not ROUTES:
        return None
    from . import routes

    return routes.port_for(host, port)


def check_postgres(options: Any, error: Any) -> dict[str, str]:
    """libpq makes its own sockets. What `options` lacks, it takes from variables. Gives the options to change."""

    def listed(name: str) -> list[str]:
        return str(options.get(name) or os.environ.get(f"PG{name.upper()}", "")).split(",")

    hosts, ports = listed("hostaddr") if any(listed("hostaddr")) else listed("host"), listed("port")
    for host, port in zip(hosts, ports if len(ports) == len(hosts) else ports[:1] * len(hosts)):  # noqa: B905
        # With no host, libpq takes a socket in a folder that was chosen when it was compiled.
        place = f"{host or '/(default)'}/.s.PGSQL.{port or 5432}" if host[:1] in ("", "/", "@") else host
        if led := _port_for(place, port or 5432):
            return {"host": "127.0.0.1", "hostaddr": "127.0.0.1", "port": str(led)}
        if not allows(place, port or 5432, "postgres"):
            raise error(refusal(place))
    return {}


def patch(module: Any) -> None:
    """For libraries whose connections Python's audit hooks do not see."""
    name = module.__name__
    if name == "psycopg":

        def check_psycopg(_: Any, conninfo: str = "", **options: Any) -> dict[str, str]:
            given = {key: options[key] for key in ("host", "hostaddr", "port") if options.get(key) is not None}
            return check_postgres({**module.conninfo.conninfo_to_dict(conninfo), **given}, module.OperationalError)

        module.Connection.connect = classmethod(_after(check_psycopg, module.Connection.connect.__func__))
        connect = module.AsyncConnection.connect.__func__
        module.AsyncConnection.connect = classmethod(_after_async(check_psycopg, connect))
        module.connect = module.Connection.connect
    elif name == "psycopg2":
        original = module._connect

        def connect_psycopg2(dsn: str, *arguments: Any, **options: Any) -> Any:
            changes = check_postgres(module.extensions.parse_dsn(dsn), module.OperationalError)
            return original(module.extensions.make_dsn(dsn, **changes), *arguments, **options)

        module._connect = connect_psycopg2
    elif name in ("MySQLdb.connections", "mariadb.connections"):

        def check_mysql(_: Any, *given: Any, **options: Any) -> dict[str, Any]:
            host = given[0] if given else options.get("host")
            if not given and (led := _port_for(host or "localhost", options.get("port") or 3306)):
                return {"host": "127.0.0.1", "port": led}
            if host in (None, "", "localhost"):
                host = options.get("unix_socket") or "/(default)/mysql.sock"
            if not allows(host, options.get("port") or 3306, "mysql"):
                raise __import__(name.partition(".")[0]).OperationalError(2002, refusal(host))
            return {}

        module.Connection.__init__ = _after(check_mysql, module.Connection.__init__)
    elif name == "mysql.connector":
        # It then takes its pure Python driver.
        module.HAVE_CEXT = False
        vars(module.pooling)["CMySQLConnection"] = None
    elif name == "uvloop":
        checks: dict[str, Any] = {
            "create_connection": lambda _, __, host=None, port=None, **___: check_address(_, (host, port)),
            "create_unix_connection": lambda _, __, path=None, **___: check_address(_, path and os.fspath(path)),
            "create_datagram_endpoint": lambda _, *__, remote_addr=None, **___: check_address(_, remote_addr),
            "getaddrinfo": lambda _, host, port, **__: check_lookup(host, port),
        }
        for method, check in checks.items():
            setattr(module.Loop, method, _after_async(check, getattr(module.Loop, method)))


def _after(check: Any, function: Any) -> Any:
    """`check` may give options to change."""

    def checked(*arguments: Any, **options: Any) -> Any:
        options.update(check(*arguments, **options) or {})
        return function(*arguments, **options)

    return checked


def _after_async(check: Any, function: Any) -> Any:
    async def checked(*arguments: Any, **options: Any) -> Any:
        return await _after(check, function)(*arguments, **options)

    return checked
