"""Reads how a project is deployed: its processes, its scheduled jobs and its servers' images."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from faultlab.scaffold.project import Project

_CRONTAB = re.compile(r"(?i)(^|/)(crontab[\w.-]*|[\w.-]+\.(cron|crontab)|cron\.d/[^/]+|cronjobs?)$")
_CRON_LINE = re.compile(r"(?m)^[ \t]*(@\w+|[\d*]\S*(?:[ \t]+\S+){4})[ \t]+(?:(?:root|www-data|app|node)[ \t]+)?(\S.*)")


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    """It may hold a secret. Empty for a container that runs its image's own."""
    file: str
    replicas: int = 1
    schedule: str = ""
    is_declared: bool = False
    """Whether it is surely one of the app's own processes, as a Procfile's are."""


class Deployment:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.images: list[str] = []
        found = [*self._procfile(), *self._fly(), *self._yaml(), *self._dockerfiles(), *self._crontabs()]
        found += [Command(name, text, "package.json") for name, text in project.listed("scripts").items()]
        self.processes = [it for it in found if not it.schedule]
        self.jobs = [it for it in found if it.schedule]

    def _procfile(self) -> Iterator[Command]:
        for file in ("Procfile", "Procfile.dev"):
            for name, text in re.findall(r"(?m)^([\w-]+):[ \t]*(\S.*)", self._project.read(file)):
                yield Command(name, text.strip(), file, is_declared=file == "Procfile")

    def _fly(self) -> Iterator[Command]:
        settings = self._project.data("fly.toml")
        for name, text in table_at(settings, "processes").items():
            yield Command("web" if name == "app" else name, _text(text), "fly.toml", is_declared=True)
        if release := table_at(settings, "deploy").get("release_command"):
            yield Command("release", _text(release), "fly.toml", is_declared=True)
        yield Command("web", "", "fly.toml", _number(table_at(settings, "http_service").get("min_machines_running")))

    def _yaml(self) -> Iterator[Command]:
        for file in self._project.files:
            if re.search(r"(^|/)(docker-)?compose[\w.-]*\.ya?ml$", file):
                yield from self._compose(file)
            elif file == "render.yaml":
                yield from self._render(file)
            elif file.endswith((".yml", ".yaml")) and re.search(r"(?m)^kind: ", self._project.read(file)):
                yield from self._kubernetes(file)

    def _compose(self, file: str) -> Iterator[Command]:
        services = table_at(self._project.data(file), "services")
        for name in services:
            service = table_at(services, name)
            self.images.append(_text(service.get("image")))
            replicas = _number(table_at(service, "deploy").get("replicas") or service.get("scale"))
            yield Command(name, _text(service.get("command") or service.get("entrypoint")), file, replicas)

    def _render(self, file: str) -> Iterator[Command]:
        for service in tables_in(table_at(self._project.data(file)).get("services")):
            kind, text = service.get("type"), _text(service.get("startCommand") or service.get("dockerCommand"))
            name = "web" if kind == "web" else _text(service.get("name"))
            replicas = _number(service.get("numInstances") or table_at(service, "scaling").get("maxInstances"))
            yield Command(name, text, file, replicas, _text(service.get("schedule")), is_declared=kind == "worker")

    def _kubernetes(self, file: str) -> Iterator[Command]:
        for document in tables_in(self._project.documents(file)):
            spec = table_at(document, "spec")
            pod = table_at(table_at(spec, "jobTemplate", "spec") or spec, "template", "spec")
            name = _text(table_at(document, "metadata").get("name"))
            for container in tables_in(pod.get("containers"))[:1]:
                self.images.append(_text(container.get("image")))
                parts = (container.get("command"), container.get("args"))
                text = _text([word for part in parts if isinstance(part, list) for word in part])
                yield Command(name, text, file, _number(spec.get("replicas")), _text(spec.get("schedule")))

    def _dockerfiles(self) -> Iterator[Command]:
        for file in self._project.files:
            if re.search(r"(^|/)(Dockerfile[\w.-]*|[\w-]*(start|entrypoint|run)[\w-]*\.sh|start)$", file):
                text = self._project.read(file).replace("\\\n", " ")
                for line in re.findall(r"(?m)^(?![ \t]*(?:#|RUN\b)).*\b(?:[gu]+[nv]icorn|hypercorn|pm2)\b.*", text):
                    yield Command("web", re.sub(r"""["',\[\]]""", " ", line), file)

    def _crontabs(self) -> Iterator[Command]:
        for file in filter(_CRONTAB.search, self._project.files):
            for schedule, text in _CRON_LINE.findall(self._project.read(file)):
                yield Command("", text.replace("\\%", "%"), file, schedule=schedule)


def table_at(value: Any, *keys: str) -> dict[str, Any]:
    """The table under these keys of a parsed file, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def tables_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    if isinstance(value, list):
        return shlex.join(map(_text, value))
    return value.strip() if isinstance(value, str) else json.dumps(value) if isinstance(value, int) else ""


def _number(value: Any) -> int:
    return value if isinstance(value, int) else 1
