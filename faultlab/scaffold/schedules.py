"""Drafts a [cron.NAME] table for each of the app's scheduled jobs."""

import re
from collections.abc import Iterator

from faultlab.scaffold.celery_beat import beat_jobs
from faultlab.scaffold.deployment import Command, Deployment, table_at, tables_in
from faultlab.scaffold.local_commands import localise, quoted
from faultlab.scaffold.model import MADE_UP, App, Job, Table
from faultlab.scaffold.periods import period, written
from faultlab.scaffold.project import Project
from faultlab.scaffold.python_modules import Modules
from faultlab.scaffold.workers import SCHEDULER

_NOT_THE_APPS = re.compile(r"pg_dump|mysqldump|mongodump|certbot|logrotate|backup|schedule:run|^(find|rm|docker|aws) ")


def draft_cron(
    project: Project, app: App, modules: Modules, deployment: Deployment, table: Table, env: Table
) -> list[Table]:
    jobs = [*(beat_jobs(app, modules) if app.python else ()), *_vercel(project, app, env), *app.jobs]
    jobs += filter(None, (_deployed(project, app, it) for it in deployment.jobs))
    tables: dict[str, Table] = {}
    for job in jobs:
        if any(job.run == it.values["run"] for it in tables.values()):
            continue
        name = re.sub(r"[^\w-]+", "_", job.name, flags=re.ASCII).strip("_") or "job"
        name += f"_{len(tables) + 1}" if name in tables else ""
        tables[name] = cron = Table(f"cron.{name}")
        cron.set("run", job.run, f"from {job.file}")
        cron.set("every", written(job.seconds or 86_400), "" if job.seconds else "its schedule could not be read")
    for found in [it for it in deployment.processes if SCHEDULER.search(it.text) and not tables][:1]:
        table.warnings.append(f"{found.file} runs a scheduler, but its jobs were not found. Add each as [cron.NAME].")
    return list(tables.values())


def _vercel(project: Project, app: App, env: Table) -> Iterator[Job]:
    for cron in tables_in(table_at(project.data("vercel.json")).get("crons")):
        path, header = str(cron.get("path")), ""
        if not path.startswith("/"):
            continue
        if "CRON_SECRET" in app.variables:
            env.set("CRON_SECRET", MADE_UP)
            header = ' -H "Authorization: Bearer $CRON_SECRET"'
        run = f"curl -fsS{header} {{app_url}}{quoted(path)}"
        yield Job(_last_word(path), run, period(str(cron.get("schedule"))), "vercel.json")


def _deployed(project: Project, app: App, command: Command) -> Job | None:
    run = localise(project, command.text, app.python)
    if not run or command.schedule == "@reboot" or _NOT_THE_APPS.search(run):
        return None
    # A job that asks the deployed app asks this copy instead. One that asks anything else is not the app's.
    if address := re.search(r"""https?://[^/\s"']+([^\s"'?]*)""", run):
        if address[1].rstrip("/") not in {route.path.rstrip("/") for route in app.routes}:
            return None
        run = run[: address.start()] + "{app_url}" + run[address.start(1) :]
    return Job(command.name or _last_word(address[1] if address else run), run, period(command.schedule), command.file)


def _last_word(text: str) -> str:
    words = re.findall(r"[A-Za-z][\w:-]*", re.sub(r"\.(py|[cm]?[jt]s|sh|rb|php)\b|\s--.*|\?.*", "", text))
    return words[-1] if words else ""
