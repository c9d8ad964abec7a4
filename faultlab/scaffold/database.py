"""Points the app at a throw-away database, or warns that it cannot."""

import re

from faultlab.scaffold.model import App, Table, Variable
from faultlab.scaffold.project import Project

_FILE = "{data_dir}/app.db"
_ENGINES = {
    "SQLite": r"(?i)sqlite|libsql",
    "PostgreSQL": r"""(?i)postgres|psycopg|asyncpg|['"]pg(-promise)?['"]""",
    "MongoDB": r"(?i)mongoose|mongodb|pymongo|mongoengine",
    "MySQL": r"(?i)mysql|mariadb",
    "a hosted database": r"(?i)supabase|firebase|firestore|dynamodb",
}
_SERVERS = {"MongoDB": ("mongodb://127.0.0.1", 27017), "MySQL": ("mysql://root@127.0.0.1", 3306)}
_OWN_SERVER = "Have `start` also run one of its own, with its files in {data_dir}."
_NAME = re.compile(
    r"(?!.*(?:TEST|REDIS))(\w+_)?(DATABASE|DB|SQLITE3?|POSTGRES(QL)?|PG|MONGO(DB)?|MYSQL)"
    r"(_(\w+_)?(URL|URI|DSN|PATH|FILE|FILENAME|STRING)\w*)?"
)
_OPENS = re.compile(r"prisma datasource|sqlite3?\.connect\(|new (\w+\.)?Database(Sync)?\(|create_engine\(")
_MAKES_URL = re.compile(r"sqlite(\+\w+)?:///(\{|' \+)")
_WHOLE_ADDRESS = re.compile(r"^\w*(URL|URI|DSN|STRING)|prisma|connectionString|(connect|_engine)\(")
_NAMES_A_DRIVER = re.compile(r"""import |require\(|from ['"]|ENGINE|dialect""")
_FOLDER = re.compile(r"(\w+_)?(DATA|STORAGE|STATE|INSTANCE|DB|DATABASE)_(DIR|FOLDER|ROOT)")


def point_database(project: Project, app: App, table: Table, env: Table) -> None:
    variables = [each for each in app.variables.values() if _NAME.fullmatch(each.name) or _OPENS.search(each.context)]
    engine = _engine(project, app, variables)
    if engine == "SQLite" and not variables:
        variables = [each for each in app.variables.values() if re.search(r"\.(db|sqlite3?)\b", each.context)]
    folders = [name for name in app.variables if _FOLDER.fullmatch(name)]
    for name in folders:
        env.set(name, "{data_dir}")
    variables = [each for each in variables if each.name not in folders]
    if engine not in ("SQLite", None):
        # POSTGRES_DB and its like name only a part of the address.
        variables = [each for each in variables if _WHOLE_ADDRESS.search(each.name + each.context)]
    if variables and engine in _SERVERS:
        address, port = _SERVERS[engine]
        for each in variables:
            env.set(each.name, f"{address}:{port}/faultlab", "a server of the app's own")
        table.warnings.append(
            f"The app uses {engine}, and is kept from your server. Have `start` also run one of its own on port "
            f"{port}, with its files in {{data_dir}}, and read facts with `get` or `run`."
        )
    elif variables and engine == "PostgreSQL":
        table.set("database", "postgres", "a throw-away server; needs the postgres extra")
        for each in variables:
            env.set(each.name, "{database_url}")
            _name_driver(app, each, table)
    elif variables and engine in ("SQLite", None):
        table.set("database", f"sqlite:///{_FILE}", "" if engine else "no driver was recognised")
        for each in variables:
            env.set(each.name, _sqlite_value(app, each))
    elif folders and engine in ("SQLite", None):
        named = re.search(r"""['"/]([\w-]+\.(?:db|sqlite3?))['"`]""", "\n".join(app.sources.values()))
        if named:
            table.set("database", f"sqlite:///{{data_dir}}/{named[1]}", f"a file under {folders[0]}")
        if engine:
            table.warnings.append(f"Check that the database is under {folders[0]}, so that faultlab can fault it.")
    elif engine == "SQLite":
        table.warnings.append(
            'The app uses SQLite, at a fixed path. Name that file here, as database = "sqlite:///PATH", so that '
            "faultlab can read and fault it. The app writes to a copy."
        )
    elif engine:
        table.warnings.append(
            f"The app uses {engine}, but takes no URL for it from a variable, and is kept from your server. "
            + ('Set database = "postgres", and pass {database_url} on.' if engine == "PostgreSQL" else _OWN_SERVER)
        )
    else:
        table.warnings.append("No database was found. If the app has one, name it here as `database`.")
    if file := app.where(r"(load_dotenv|read_env|config)\([^)]*over(ride|write)\s*[=:]\s*[tT]rue"):
        table.warnings.append(f"{file} lets .env override variables, so a database named there wins over this one.")


def _engine(project: Project, app: App, variables: list[Variable]) -> str | None:
    """The nearest evidence decides. SQLite wins a tie, since it needs no server."""
    code = "\n".join(app.sources.values())
    providers = re.findall(r'provider\s*=\s*"\w+"', "".join(project.ending(".prisma").values()))
    imports = [line for line in code.split("\n") if _NAMES_A_DRIVER.search(line)]
    near = "\n".join(each.context for each in variables)
    for evidence in ("\n".join(providers), near, "\n".join(imports), project.requirements):
        for engine, sign in _ENGINES.items():
            if re.search(sign, evidence):
                return engine
    return "SQLite" if re.search(r"sqlite(\+\w+)?:/", code) else None


def _sqlite_value(app: App, variable: Variable) -> str:
    context = variable.context
    if "prisma" in context or re.search("""['"`]file:""", context) or app.where("@libsql"):
        return f"file:{_FILE}"
    is_url = re.search("URL|URI|DSN", variable.name) and app.framework in ("Django", "Flask", "FastAPI")
    is_path = _MAKES_URL.search(context) or re.search(r"""\.connect\(|['"][\w./-]+\.(db|sqlite3?)['"]""", context)
    if is_path or not (is_url or re.search("sqlite[+:]", context)):
        return _FILE
    return f"sqlite+aiosqlite:///{_FILE}" if app.where(r"create_async_engine\(") else "{database_url}"


def _name_driver(app: App, variable: Variable, table: Table) -> None:
    """SQLAlchemy takes its driver from the URL's scheme, which {database_url} leaves plain."""
    named = re.search(r"postgresql\+(\w+)://", variable.context)
    driver = named[1] if named else "asyncpg" if app.where(r"create_async_engine\(") else None
    if driver and not app.where(r"\.replace\('postgres"):
        for key in table.values.keys() & {"setup", "start"}:
            name = variable.name
            table.values[key] = f'{name}="postgresql+{driver}:${{{name}#*:}}" {table.values[key]}'
