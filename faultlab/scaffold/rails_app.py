"""Reads a Rails project."""

import re
from collections.abc import Iterator

from faultlab.scaffold.deployment import table_at
from faultlab.scaffold.local_commands import quoted
from faultlab.scaffold.model import MADE_UP, App, Definition, Job, Route, Table, join
from faultlab.scaffold.periods import period
from faultlab.scaffold.plain_source import line_at, without_comments
from faultlab.scaffold.project import Project
from faultlab.scaffold.rails_routes import targets
from faultlab.scaffold.servers import address, use_server

_RAILS = "bundle exec rails"
_METHOD = re.compile(r"(?ms)^([ \t]*)def (?:self\.)?(\w+).*?^\1end\b")
_WORKERS = {
    "sidekiq": "bundle exec sidekiq",
    "good_job": "bundle exec good_job start",
    "solid_queue": f"{_RAILS} solid_queue:start",
    "delayed_job": f"{_RAILS} jobs:work",
    "resque": f"QUEUE='*' {_RAILS} resque:work",
}
_PAY = {
    "STRIPE_PRIVATE_KEY": "{secret_key}",
    "STRIPE_PUBLIC_KEY": "{publishable_key}",
    "STRIPE_SIGNING_SECRET": "{webhook_secret}",
}
# What the Pay gem's methods ask of Stripe, in the words that roles are recognised by.
_PAY_CALLS = {
    r"payment_processor\.checkout\w*[( ]": "Stripe.Checkout.Session.create(",
    r"payment_processor\.charge[( ]": "Stripe.PaymentIntent.create(",
    r"payment_processor\.subscribe\b": "Stripe.Subscription.create(",
    r"payment_processor\.billing_portal": "Stripe.BillingPortal.Session.create(",
    r"subscription\.cancel\b": "Stripe.Subscription.cancel(",
}


def read_rails(project: Project) -> App | None:
    if not (project.has("config/routes.rb") and project.has("Gemfile")):
        return None
    ours = {name: text for name, text in project.ending(".rb").items() if name.startswith(("app/", "config/", "lib/"))}
    app = App("Rails", {name: without_comments(text, hashes=True, slashes=False) for name, text in ours.items()})
    _note_definitions(app)
    for file, code in app.sources.items():
        is_stock = re.match(r"config/(puma|boot|environments/(production|test))", file)
        for found in re.finditer(
            r"""\bENV(?:\[|\.fetch[( ])["'](\w+)["'](\]\s*(?:\|\||\.pres)|\s*,|\)?\s*\{)?""", code
        ):
            if not is_stock:
                app.note_variable(found[1], line_at(code, found.start()), has_default=bool(found[2]))
    app.routes = [*_routes(app), *_routes_of_gems(project, app)]
    if any(it.path == "/" for it in app.routes):
        app.csrf_page = "/"
    # The drafted app runs in development, where jobs stay in the process unless these say otherwise.
    settings = "".join(code for file, code in app.sources.items() if not re.search("production|test", file))
    for name, worker in _WORKERS.items():
        if re.search(rf"queue_adapter\s*=\s*:{name}", settings) or (
            name == "sidekiq" and "include Sidekiq" in settings
        ):
            app.workers.append(worker)
    app.jobs = list(_jobs(project, app))
    return app


def draft_rails(project: Project, app: App, table: Table, env: Table) -> None:
    table.set("setup", f"{_RAILS} db:prepare")
    table.set("start", f"{_RAILS} server --binding 127.0.0.1 --port {{port}} --pid {{data_dir}}/{{port}}.pid")
    env.values |= {"RAILS_ENV": "development", "SECRET_KEY_BASE": MADE_UP}
    env.values |= {"DISABLE_SPRING": "1"} if _has_gem(project, "spring") else {}
    env.values |= _PAY if _has_gem(project, "pay") else {}
    adapter = re.search(r"(?m)^\s*adapter:\s*(\w+)", project.read("config/database.yml"))
    gems = {"pg": "postgresql", "mysql2": "mysql2", "trilogy": "trilogy", "sqlite3": "sqlite3"}
    name = adapter[1] if adapter else next((it for gem, it in gems.items() if _has_gem(project, gem)), "")
    if name == "sqlite3":
        table.set("database", "sqlite:///{data_dir}/app.db")
        env.set("DATABASE_URL", "sqlite3:{data_dir}/app.db")
    elif name:
        use_server(table, "postgres" if name.startswith("postg") else "mysql")
        env.set("DATABASE_URL", "{database_url}" if name == "postgresql" else address(name))
    elif _has_gem(project, "mongoid"):
        use_server(table, "mongodb")
        table.set("setup", f"{_RAILS} db:mongoid:create_indexes")
    if any(_has_gem(project, it) for it in ("sidekiq", "resque", "redis")):
        app.note_variable("REDIS_URL", "", has_default=True)
    if file := app.where(r"(?i)credentials\W+(dig\W+)?stripe"):
        env.warnings.append(
            f"{file} takes Stripe's keys from Rails credentials. Those of development must hold a test key, "
            "and their signing secret must also be secret under [webhook]."
        )


def _has_gem(project: Project, name: str) -> bool:
    return bool(re.search(rf"""(?m)^\s*gem ["']{name}["']""", project.read("Gemfile")))


def _note_definitions(app: App) -> None:
    """A service or a job counts as a whole, since Ruby calls its methods in many ways."""
    whole = {}
    for file, code in app.sources.items():
        named = re.findall(r"(?m)^\s*class (?:\w+::)*(\w+)", code)
        if named and not file.startswith(("app/models/", "app/controllers/", "config/")):
            whole[named[0]] = file
    methods = [(file, found) for file, code in app.sources.items() for found in _METHOD.finditer(code)]
    methods = [(file, found) for file, found in methods if file not in whole.values()]
    known = whole.keys() | {found[2] for _, found in methods if "_" in found[2]}
    for name, file in whole.items():
        app.definitions[name].append(Definition(file, _plain(app.sources[file], known)))
    for file, found in methods:
        app.definitions[found[2]].append(Definition(file, _plain(found[0], known - {found[2]})))


def _plain(code: str, known: set[str]) -> str:
    """With dots between names, and brackets after whatever is called."""
    calls = [f"{word}()" for word in dict.fromkeys(re.findall(r"\w+", code)) if word in known]
    calls += [meaning for sign, meaning in _PAY_CALLS.items() if re.search(sign, code)]
    code = re.sub(r"\.create (?=\w)", ".create(", code.replace("::", "."))
    return "\n".join([re.sub(r"\bmode: :(\w+)", r"mode: '\1'", code), *calls])


def _routes(app: App) -> Iterator[Route]:
    for method, path, controller, action in targets(app.sources.get("config/routes.rb", "")):
        file = f"app/controllers{controller}_controller.rb"
        if not (code := next((it.code for it in app.definitions.get(action, ()) if it.file == file), None)):
            continue
        route = Route(method, path, file, code)
        parents = app.sources[file] + app.sources.get("app/controllers/application_controller.rb", "")
        is_open = re.search(r"verify_authenticity_token|skip_forgery|null_session|::API\b|< (Api|Base)", parents)
        route.checks_csrf = not is_open
        reach = "\n".join(it.code for it in app.reached(route) if it.file == file)
        fields = re.findall(r"""params(?:\[|\.fetch\(|\.require\()[:"'](\w+)["']?[\]),](?![\[.]permit|\[)""", reach)
        for root, listed in re.findall(r"params(?:\.require\(:(\w+)\))?\.permit\(([^)]*)", reach):
            fields += [f"{root}[{it}]" if root else it for it in re.findall(r"(?<!\w):(\w+)", listed)]
        for root, listed in re.findall(r"params\.expect\((\w+): \[([^\]]*)", reach):
            fields += [f"{root}[{it}]" for it in re.findall(r":(\w+)", listed)]
        getattr(route, "query" if method == "get" else "form").extend(it for it in fields if f"{{{it}}}" not in path)
        yield route


def _routes_of_gems(project: Project, app: App) -> Iterator[Route]:
    file, code = "config/routes.rb", app.sources.get("config/routes.rb", "")
    if found := re.search(r"""mount StripeEvent::Engine\W+(?:at\W+)?["']([^"']+)""", code):
        yield Route("post", join(found[1]), file, "construct_event")
    if _has_gem(project, "pay"):
        yield Route("post", "/pay/webhooks/stripe", "Gemfile", "construct_event")
    if found := re.search(r"""devise_for :(?!admin)(\w+)(?:.*\bpath: ["']([^"']*))?""", code):
        base, user = found[1] if found[2] is None else found[2], found[1].removesuffix("s")
        fields = [f"{user}[{it}]" for it in ("email", "password", "password_confirmation")]
        for last, form in (("sign_up", fields), ("sign_in", fields[:2])):
            yield Route("post", join(base, last), file, "session[", form=form, checks_csrf=True)
            yield Route("get", join(base, last), file, "")


def _jobs(project: Project, app: App) -> Iterator[Job]:
    for file in ("config/recurring.yml", "config/schedule.yml", "config/sidekiq.yml", "config/sidekiq_scheduler.yml"):
        entries = table_at(project.data(file))
        for key in ("production", ":scheduler", ":schedule"):
            entries = table_at(entries, key) or entries
        for name in entries:
            entry = table_at(entries, name)
            schedule = entry.get("schedule") or entry.get("cron") or entry.get("every")
            ruby = str(entry.get("command") or f"{entry.get('class', name)}.new.perform")
            if schedule and "SolidQueue" not in ruby:
                yield Job(name, f"{_RAILS} runner {quoted(ruby)}", period(str(schedule)), file)
    for schedule, body in re.findall(r"(?ms)^every[ (](.*?) do\b(.*?)^end", app.sources.get("config/schedule.rb", "")):
        for kind, _, text in re.findall(r"""\b(runner|rake)[ (](["'])(.*)\2""", body):
            run = f"{_RAILS} {'runner ' * (kind == 'runner')}{quoted(text)}"
            yield Job(text, run, period(schedule.strip("'\"")), "config/schedule.rb")
