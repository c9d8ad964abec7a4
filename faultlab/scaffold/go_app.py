"""Reads a Go project: net/http, chi, gorilla/mux, Gin, Echo or Fiber."""

import posixpath
import re
from collections.abc import Iterator

from faultlab.errors import UsageError
from faultlab.scaffold.local_commands import quoted
from faultlab.scaffold.model import App, Definition, Route, Table, join
from faultlab.scaffold.plain_source import arguments_at, end_of, first_string, line_at, without_comments
from faultlab.scaffold.project import Project

_FUNCTION = re.compile(r"(?ms)^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)[(\[](?:[^\n]*\}$|.*?^\})")
_ROUTE = re.compile(
    r"""(\w+)(?:\.With\([^\n]*?\))?\.(?i:(get|post|put|patch|delete|handle|handlefunc))\("""
    r"""(?=\s*["`](?:[A-Z]+ )?(?:/|["`]))"""
)
_GROUP = re.compile(r"""(\w+) :?= (\w+)\.(?:Group|PathPrefix)\("([^"]*)\"""")
_VARIABLE = re.compile(
    r"""(?:\b\w*[eE]nv\w*|viper\.Get\w*)\("([A-Z][A-Z0-9_]*)"(,)?|\b(?:env|envconfig|mapstructure):"([A-Z][A-Z0-9_]*)"""
)
_LISTENS = r"(?:ListenAndServe|\.Run|\.Start|\.Listen)\(|\bAddr:\s*"
# stripe-go names what is asked for in the type of the parameters. These are the words that roles are recognised by.
_CALLS = {
    r"stripe\.CheckoutSession(Create)?Params\{": "checkout.sessions.create(",
    r"paymentintent\.New\(|PaymentIntents\.(New|Create)\(|charge\.New\(": "payment_intents.create(",
    r"CheckoutSessionModeSubscription": "mode: 'subscription'",
    r"CheckoutSessionModePayment": "mode: 'payment'",
    r"CheckoutSessionModeSetup": "mode: 'setup'",
    r"stripe\.BillingPortalSession(Create)?Params\{": "billing_portal.sessions.create(",
    r"stripe\.Refund(Create)?Params\{": "stripe.refunds.create(",
    r"\b(sub|subscription)\.New\(|Subscriptions\.(New|Create)\(": "stripe.subscriptions.create(",
    r"\b(sub|subscription|\w*Subscriptions)\.Cancel\(": "stripe.subscriptions.cancel(",
    r"(?s)Items:.*\b(sub|subscription|\w*Subscriptions)\.Update\(": "stripe.subscriptions.update(items:",
    r"CancelAtPeriodEnd\W+stripe.Bool\(true": "cancel_at_period_end: true",
    r"CancelAtPeriodEnd\W+stripe.Bool\(false": "cancel_at_period_end: false",
}


def read_go(project: Project) -> App | None:
    if not project.has("go.mod"):
        return None
    app = App("Go", {name: without_comments(text) for name, text in project.ending(".go").items()})
    for file, code in app.sources.items():
        for found in _FUNCTION.finditer(code):
            app.definitions[found[2]].append(Definition(file, _plain(found[0].partition(found[2])[2]), found[1] or ""))
        for found in _VARIABLE.finditer(code):
            line = line_at(code, found.start())
            app.note_variable(found[1] or found[3], line, has_default=bool(found[2]) or "efault" in line)
        if fixed := re.search(rf"""(?:{_LISTENS})"[\w.]*:([1-9]\d{{1,3}}|[1-5]\d{{4}})\"""", code):
            app.port = int(fixed[1])
        elif re.search(r"\.Run\(\)", code) and "gin-gonic" in code:
            app.note_variable("PORT", "", has_default=True)
    if not app.port and not any(re.search("PORT$|ADDR", it) for it in app.variables if not re.match("DB|DATA", it)):
        mains = "".join(code for code in app.sources.values() if "func main(" in code)
        app.port = next(map(int, re.findall(r'(?i)addr\w* :?= "[\w.]*:([1-9]\d{3})"', mains)), None)
    app.routes = [route for file in app.sources for route in _routes(app, file)]
    return app


def draft_go(project: Project, app: App, table: Table, env: Table) -> None:
    mains = {
        posixpath.dirname(file): code for file, code in app.sources.items() if re.search(r"(?m)^func main\(", code)
    }
    if not mains:
        raise UsageError(f"{project.folder} has no Go program, only packages. Give the folder of the app.")
    workers = [it for it in mains if re.search(r"worker|consumer", it) and len(mains) > 1]
    migrators = [it for it in mains if "migrat" in it and len(mains) > 1]
    server = max(mains, key=lambda it: (it not in workers + migrators, bool(re.search(r"^$|server|api|web", it))))
    programs = {it: f".faultlab/bin/{posixpath.basename(it) or 'app'}" for it in (server, *workers, *migrators[:1])}
    builds = (f"go build -o {quoted(program)} {quoted(f'./{folder}')}" for folder, program in programs.items())
    table.set("build", " && ".join(builds))
    if setup := quoted(programs[migrators[0]]) if migrators else _setup(project, app):
        table.set("setup", setup, "it seems to make the tables")
    table.set("start", quoted(programs[server]), "it must serve on $PORT" if not app.port else "")
    app.workers += [quoted(programs[it]) for it in workers if it != server]
    if app.port:
        table.set("port", app.port)
    for name in app.variables:
        if re.fullmatch(r"(APP|SERVER|HTTP|API|WEB)_PORT", name):
            env.set(name, "{port}")
        elif re.fullmatch(r"((APP|SERVER|HTTP|API|LISTEN|BIND)_)?ADDR(ESS)?", name):
            env.set(name, "127.0.0.1:{port}")


def _setup(project: Project, app: App) -> str | None:
    if app.where(r"(?i)AutoMigrate\(|create table|goose\.Up|migrate\.New|Schema\.Create\(|go:embed.*sql"):
        return None
    scripts = {name: text for name, text in project.ending(".sql").items() if re.search(r"(?i)create table", text)}
    if not scripts:
        return None
    file, text = next(iter(scripts.items()))
    folder, is_postgres = posixpath.dirname(file) or ".", re.search("lib/pq|pgx", project.requirements)
    if "+goose" in text:
        return f"goose -dir {quoted(folder)} postgres {{database_url}} up" if is_postgres else None
    files = quoted(file) if len(scripts) == 1 else f"{quoted(folder)}/*.sql"
    files = f"{quoted(folder)}/*.up.sql" if file.endswith(".up.sql") else files
    if is_postgres:
        return f"cat {files} | psql -q -v ON_ERROR_STOP=1 {{database_url}}"
    if "mysql" in project.requirements:
        return f"cat {files} | mysql -h {{database_host}} -P {{database_port}} -u {{database_user}} {{database_name}}"
    return f"cat {files} | sqlite3 {{data_dir}}/app.db"


def _plain(code: str) -> str:
    return "\n".join([code, *(meaning for sign, meaning in _CALLS.items() if re.search(sign, code))])


def _routes(app: App, file: str) -> Iterator[Route]:
    code = app.sources[file]
    for found in _ROUTE.finditer(code):
        pattern, *handlers = arguments_at(code, found.end() - 1) or [""]
        if not handlers:
            continue
        verb, _, path = (first_string(pattern) or "").rpartition(" ")
        limited = re.match(r"""\.Methods\(\s*(?:"|http\.Method)(\w+)""", code[end_of(code, found.end() - 1) :])
        method = verb or (limited[1] if limited else re.sub("(?i)handle.*", "", found[2]))
        path = re.sub(r":(\w+)|\{(\w+):[^}]*\}", r"{\1\2}", join(_prefix(app, file, found[1], found.start(), 0), path))
        handler = _handler(app, file, handlers[-1] or handlers[0])
        route = Route(method.lower(), path.replace("{$}", ""), handler.file, handler.code)
        _add_fields(app, route)
        yield route


def _prefix(app: App, file: str, router: str, position: int, depth: int) -> str:
    """Of a router at one place in a file: its group's, or the one that its function was handed."""
    code = app.sources[file]
    function = next((it for it in _FUNCTION.finditer(code) if it.start() < position < it.end()), None)
    if function is None or depth > 8:
        return ""
    for group in reversed([*_GROUP.finditer(code, function.start(), position)]):
        if group[1] == router:
            return join(_prefix(app, file, group[2], group.start(), depth + 1), group[3])
    for block in reversed([*re.compile(r'(\w+)\.Route(\()"([^"]*)"').finditer(code, function.start(), position)]):
        if position < end_of(code, block.start(2)):
            return join(_prefix(app, file, block[1], block.start(), depth + 1), block[3])
    handed = (
        rf"""(?<!func )\b{function[2]}\((\w+)(?:\.Group\("([^"]*)")?|(\w+)\.Mount\("([^"]*)", [\w.]*\b{function[2]}\("""
    )
    for other, text in app.sources.items():
        for call in re.finditer(handed, text):
            if not line_at(text, call.start()).startswith("func "):
                return join(_prefix(app, other, call[1] or call[3], call.start(), depth + 1), call[2] or call[4] or "")
    return ""


def _handler(app: App, file: str, given: str) -> Definition:
    """The innermost name, since middleware wraps it."""
    for qualifier, name in reversed([] if "func(" in given else re.findall(r"(?:(\w+)\.)?(\w+)(?![\w.])", given)):
        if found := app.lookup(file, qualifier, name) or app.definitions.get(name):
            return found[0]
    return Definition(file, _plain(given))


def _add_fields(app: App, route: Route) -> None:
    route.form += re.findall(r'(?:FormValue|PostForm|Form\.Get)\("([\w-]+)"', route.code)
    route.query += re.findall(r'(?:Query\(\)\.Get|\.Query|QueryParam)\("([\w-]+)"', route.code)
    if not (target := re.search(r"(?i)(?:decode|bind|parser|unmarshal|readjson)\w*\([^\n&]*&(\w+)", route.code)):
        return
    declared = re.search(rf"\b{target[1]}(?: := &?| )(?:\w+\.)?(\w+)\s*(\{{[^}}]*)?", route.code)
    named = declared and re.search(rf"type {declared[1]} struct (\{{[^}}]*)", "\n".join(app.sources.values()))
    tags = re.findall(r'json:"(\w+)(.*)', named[1] if named else (declared and declared[2]) or "")
    required = [name for name, rest in tags if "required" in rest]
    route.json += required or [name for name, rest in tags if "omitempty" not in rest]
