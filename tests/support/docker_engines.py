"""Engines for the docker SDK to talk to where no container can start."""

import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import docker

from tests.support.needs import need
from tests.support.scripted_model import Handler, serving


class Routes(Handler):
    """Calls the method that has the name of the path's last part, or `remove`."""

    def do_GET(self):
        url = urlsplit(self.path)
        self.route, self.query = re.sub(r"^/v[\d.]+", "", unquote(url.path)), dict(parse_qsl(url.query))
        getattr(self, "remove" if self.command == "DELETE" else self.route.rpartition("/")[2])()

    do_POST = do_DELETE = do_HEAD = do_GET

    def version(self):
        self.reply(200, {"ApiVersion": "1.44"})

    def unpack(self, folder):
        with tarfile.open(fileobj=io.BytesIO(self.body())) as context:
            context.extractall(folder, filter="tar")


@contextmanager
def stand_in(folder):
    """Runs a container's command in bubblewrap, with the network and the mounts that were asked for.

    An image is this machine's /usr and Python, with the context in /app. Of a Dockerfile only ENV is obeyed, and
    `RUN false`. Gives the server, with its `url`, the `containers` that exist, all that were `created`, and the
    `builders` that were used.
    """
    need("bwrap")
    python, packages = Path(sys.executable).resolve(), Path(docker.__path__[0]).parent
    programs, loader = folder / "bin", folder / "ld-musl"
    programs.mkdir(parents=True)
    (programs / "python").symlink_to(python)
    loader.write_text(f'#!/bin/sh\nshift 3\nexec {python} "$@"\n')
    loader.chmod(0o755)
    system = {"/usr", "/bin", "/lib", "/lib64", "/etc", sysconfig.get_config_var("installed_base"), packages}
    root = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", programs, "/image/bin"]
    root += ["--ro-bind", loader, "/.faultlab/lib/ld-musl-any.so.1"]
    root += [word for path in sorted(map(str, system)) for word in ("--ro-bind-try", path, path)]
    containers, created, processes, env = {}, [], {}, []

    def run(name, started):
        config = containers[name]
        host = config["HostConfig"]
        command = ["bwrap", "--die-with-parent", "--unshare-pid", "--as-pid-1", *root, "--bind", folder / name, "/app"]
        command += ["--unshare-net"] * (host["NetworkMode"] == "none")
        for mount in host["Mounts"]:
            command += ["--ro-bind" if mount["ReadOnly"] else "--bind", mount["Source"], mount["Target"]]
        processes[name] = subprocess.Popen([*command, "--chdir", "/app", *config["Entrypoint"], *config["Cmd"]], env={})
        started.set()
        processes[name].wait()
        if host["AutoRemove"]:
            containers.pop(name, None)

    class Engine(Routes):
        @property
        def name(self):
            return self.route.split("/")[2]

        def info(self):
            self.reply(200, server.info)

        def _ping(self):
            self.reply(200, b"OK", "text/plain")

        def build(self):
            self.unpack(context := Path(tempfile.mkdtemp(dir=folder)))
            dockerfile = (context / "Dockerfile").read_text()
            server.builders.append("buildkit" if self.query.get("version") == "2" else "legacy")
            if "RUN --mount" in dockerfile and server.builders[-1] == "legacy":
                return self.reply(200, {"error": "the --mount option requires BuildKit."})
            if "/.faultlab" not in dockerfile:
                server.image = context
                env[:] = ["PATH=/image/bin:/usr/bin:/bin", f"PYTHONPATH={packages}"]
                env.extend(" ".join(re.findall(r"^ENV (.*)", dockerfile, re.MULTILINE)).split())
            return self.reply(200, {"error": "`false` failed"} if "RUN false" in dockerfile else {"stream": "built"})

        def json(self):
            if self.route.startswith("/images"):
                self.reply(200, {"Id": "sha256:1", "Config": {"WorkingDir": "/app", "Env": env}})
            else:
                self.reply(200 if self.name in containers else 404, {"message": "", "State": {"Running": True}})

        def create(self):
            name = self.query["name"]
            created.append(containers.setdefault(name, json.loads(self.body())))
            shutil.copytree(server.image, folder / name, symlinks=True)
            self.reply(201, {"Id": name})

        def start(self):
            threading.Thread(target=run, args=[self.name, started := threading.Event()], daemon=True).start()
            started.wait(30)
            self.reply(200, {})

        def changes(self):
            paths = (path.relative_to(folder / self.name) for path in (folder / self.name).rglob("*"))
            self.reply(200, [{"Path": f"/app/{it}", "Kind": 1} for it in paths if not (server.image / it).exists()])

        def remove(self):
            if self.name in processes:
                processes[self.name].kill()
            self.reply(200 if containers.pop(self.name, None) else 404, {"message": ""})

    with serving(Engine) as server:
        server.url = server.url.replace("http", "tcp")
        server.containers, server.created, server.loader = containers, created, loader
        server.info = {"OperatingSystem": "Debian", "Name": socket.gethostname(), "KernelVersion": os.uname().release}
        server.builders = []
        try:
            yield server
        finally:
            for process in processes.values():
                process.kill()


@contextmanager
def podman():
    """Podman's Docker API, with a store of its own. Gives its address and a client."""
    need("podman", "catatonit")
    # Not pytest's folder: podman limits the length of these paths.
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix://{folder}/api"
        places = [f"--{name}={folder}/{name}" for name in ("root", "runroot", "tmpdir", "network-config-dir")]
        options = ["--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=none"]
        with subprocess.Popen(["podman", *places, *options, "system", "service", "--time=120", address]) as service:
            try:
                api, deadline = None, time.monotonic() + 60
                while api is None:
                    assert service.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.1)
                    with suppress(docker.errors.DockerException):
                        api = docker.APIClient(address)
                with api:
                    yield address, api
            finally:
                service.terminate()
