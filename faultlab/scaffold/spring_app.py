"""Reads a Spring Boot project."""

import re
from collections.abc import Iterator
from typing import Any

from faultlab.scaffold.model import App, Definition, Route, Table, join
from faultlab.scaffold.plain_source import arguments_at, end_of, first_string, line_at, without_comments
from faultlab.scaffold.project import Project
from faultlab.scaffold.servers import use_server

_METHOD = re.compile(r"(?m)^[ \t]*(?!return\b|new\b|else\b|throw\b)(?:[\w<>\[\]?.,]+[ \t]+)+(\w+)\(")
_MAPPING = re.compile(r"@(Get|Post|Put|Patch|Delete|Request)Mapping\b(\()?")
_SERVERS = {"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_SESSION = r"(Session\.|sessions\(\)\s*\.)create\("
# stripe-java's calls, in the words that roles are recognised by.
_CALLS = {
    rf"(?s)^(?=.*(LineItem|setSuccessUrl|Mode\.)).*{_SESSION}": "checkout.sessions.create(",
    rf"(?s)^(?!.*(LineItem|Mode\.))(?=.*setReturnUrl).*{_SESSION}": "billing_portal.sessions.create(",
    r"\b(PaymentIntent|Charge|paymentIntents\(\)\s*)\.create\(": "payment_intents.create(",
    r"Mode\.SUBSCRIPTION": "mode: 'subscription'",
    r"Mode\.PAYMENT": "mode: 'payment'",
    r"Mode\.SETUP": "mode: 'setup'",
    r"\b(Refund|refunds\(\)\s*)\.create\(": "stripe.refunds.create(",
    r"\b(Subscription|subscriptions\(\)\s*)\.create\(": "stripe.subscriptions.create(",
    r"(?s)Subscription\.retrieve\(.*\.cancel\(|subscriptions\(\)\s*\.cancel\(": "stripe.subscriptions.cancel(",
    r"SubscriptionUpdateParams\.Item": "stripe.subscriptions.update(items:",
    r"setCancelAtPeriodEnd\(true": "cancel_at_period_end: true",
    r"setCancelAtPeriodEnd\(false": "cancel_at_period_end: false",
}


def read_spring(project: Project) -> App | None:
    if not re.search(r"spring-boot|springframework\.boot", project.requirements):
        return None
    app = App("Spring", {name: without_comments(text) for name, text in project.ending(".java", ".kt").items()})
    settings = _settings(project)
    for key, value in settings.items():
        for name, default in re.findall(r"\$\{(\w+)(:)?", value):
            app.note_variable(name, f"{key}=", has_default=bool(default))
        if "${" not in value and not key.startswith(("spring.", "server.", "logging.", "management.")):
            app.note_variable(_variable(key), "", has_default=bool(value))
    for file, code in app.sources.items():
        for found in re.finditer(r'@Value\("\\?\$\{([\w.-]+)(:)?|System\.getenv\("(\w+)"', code):
            if found[1] not in settings:
                line = line_at(code, found.start())
                app.note_variable(found[3] or _variable(found[1]), line, has_default=bool(found[2]))
        for found in _METHOD.finditer(code):
            if body := _body(code, found):
                app.definitions[found[1]].append(Definition(file, body))
    base = settings.get("server.servlet.context-path", "")
    app.routes = [route for file in app.sources for route in _routes(app, file, base)]
    return app


def draft_spring(project: Project, app: App, table: Table, env: Table) -> None:
    if project.has("pom.xml"):
        table.set("build", f"{'sh mvnw' if project.has('mvnw') else 'mvn'} -q -DskipTests package")
        jar = "target/*.jar"
    else:
        table.set("build", f"{'sh gradlew' if project.has('gradlew') else 'gradle'} -q --no-daemon bootJar")
        jar = "$(ls build/libs/*.jar | grep -v plain)"
    # The app is started many times, and this compiler starts it sooner.
    table.set("start", f"java -XX:TieredStopAtLevel=1 -jar {jar} --server.port={{port}}")
    settings, needs = _settings(project), project.requirements
    named = re.search(r"jdbc:(\w+)", settings.get("spring.datasource.url", ""))
    scheme = named[1] if named else next((it for it in (*_SERVERS, "sqlite", "h2") if it in needs), "")
    if scheme in _SERVERS:
        use_server(table, _SERVERS[scheme])
        env.set("SPRING_DATASOURCE_URL", f"jdbc:{scheme}://{{database_host}}:{{database_port}}/{{database_name}}")
        env.set("SPRING_DATASOURCE_USERNAME", "{database_user}")
        env.set("SPRING_DATASOURCE_PASSWORD", "{database_password}")
    elif scheme == "sqlite":
        table.set("database", "sqlite:///{data_dir}/app.db")
        env.set("SPRING_DATASOURCE_URL", "jdbc:sqlite:{data_dir}/app.db")
    elif scheme == "h2":
        env.set("SPRING_DATASOURCE_URL", "jdbc:h2:file:{data_dir}/app;WRITE_DELAY=0", "a file, to outlive a crash")
        table.warnings.append("The app uses H2, which faultlab can neither read nor fault. Read facts with `get`.")
    if scheme and "data-jpa" in needs and not re.search("flyway|liquibase", needs):
        env.set("SPRING_JPA_HIBERNATE_DDL_AUTO", "update", "makes the tables, and keeps them over a restart")
    if "data-mongodb" in needs:
        use_server(table, "mongodb", is_main=not scheme)
        # Spring Boot 4 renamed it.
        env.values |= dict.fromkeys(("SPRING_DATA_MONGODB_URI", "SPRING_MONGODB_URI"), "{mongodb_url}")
    if "data-redis" in needs:
        env.set("SPRING_DATA_REDIS_URL", "{redis_url}")
    if "starter-mail" in needs:
        env.values |= {"SPRING_MAIL_HOST": "127.0.0.1", "SPRING_MAIL_PORT": "{smtp_port}"}
    for name, variable in list(app.variables.items()):
        if variable.context.startswith("spring.datasource."):
            del app.variables[name]


def _variable(key: str) -> str:
    """The variable that overrides a setting."""
    return re.sub(r"[.-]", "_", key).upper()


def _settings(project: Project) -> dict[str, str]:
    base = "src/main/resources/application"
    settings = dict(re.findall(r"(?m)^[ \t]*([\w.-]+)[ \t]*[=:][ \t]*(.*)", project.read(f"{base}.properties")))
    return dict(_flat(project.data(f"{base}.yml") or project.data(f"{base}.yaml"), "")) | settings


def _flat(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and key.count(".") < 8:
        for name, item in value.items():
            yield from _flat(item, f"{key}.{name}".lstrip("."))
    elif key and not isinstance(value, dict | list):
        yield key, "" if value is None else str(value)


def _body(code: str, method: re.Match[str]) -> str | None:
    """From its parameters on. None for one that is only declared."""
    end = end_of(code, method.end() - 1)
    if not (opening := re.compile(r"[^;{}=()]*\{").match(code, end)):
        return None
    body = code[method.end() - 1 : end_of(code, opening.end() - 1)]
    return "\n".join([body, *(meaning for sign, meaning in _CALLS.items() if re.search(sign, body))])


def _routes(app: App, file: str, base: str) -> Iterator[Route]:
    code = app.sources[file]
    start = found.start() if (found := re.search(r"\b(class|interface) \w", code)) else 0
    for mapping in _MAPPING.finditer(code):
        given = arguments_at(code, mapping.end() - 1) if mapping[2] else []
        path = next((first_string(it) for it in given if re.match(r'["{\[]|(value|path)\b', it)), None) or ""
        if mapping.start() < start:
            base = join(base, path)
        elif (method := _METHOD.search(code, mapping.end())) is not None:
            limited = re.search(r"RequestMethod\.(\w+)", " ".join(given))
            verb = (limited[1] if limited else mapping[1]).lower().replace("request", "")
            route = Route(verb, join(base, path), file, _body(code, method) or f"{method[1]}()")
            is_on = app.where(r"SecurityFilterChain") and not app.where(r"(?s)csrf\b.{0,60}disable")
            route.checks_csrf = bool(is_on)
            _add_fields(app, route, arguments_at(code, method.end() - 1))
            yield route


def _add_fields(app: App, route: Route, parameters: list[str]) -> None:
    for parameter in parameters:
        words = re.findall(r"\w+", re.sub(r"@\w+(\([^)]*\))?", "", parameter))
        if len(words) < 2:
            continue
        name, kind = words[-2:] if re.search(r"\w: ", parameter) else (words[-1], words[-2])
        if "@RequestParam" in parameter and not re.search(r"required\s*=\s*false|defaultValue", parameter):
            (route.query if route.method == "get" else route.form).append(first_string(parameter) or name)
        elif "@RequestBody" in parameter:
            route.json += _fields_of(app, kind) or re.findall(rf'\b{name}\.get\("(\w+)"', route.code)
        elif "@ModelAttribute" in parameter:
            route.form += _fields_of(app, kind)


def _fields_of(app: App, kind: str) -> list[str]:
    for code in app.sources.values():
        if found := re.search(rf"\b(?:record|class) {kind}\b[^({{]*([({{])", code):
            inside = re.sub(r"@\w+(\([^)]*\))?", "", code[found.end() : end_of(code, found.start(1))])
            if found[1] == "{":
                return re.findall(r"(?m)^\s*(?:private|public) (?!static)[\w<>, ]+ (\w+);", inside)
            return re.findall(r"va[lr] (\w+):", inside) or re.findall(r"[\w>] (\w+)\s*[,)]", inside)
    return []
