"""`faultlab run --docker`. Only the last test builds a real app's image or starts a real container."""

import io
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import certifi
import docker
import pytest
from aiohttp import web

from faultlab.agents import container as agent_container
from faultlab.agents.settings import Settings
from faultlab.app import App, build_image
from faultlab.app.sandbox.containers import image as images
from faultlab.app.sandbox.containers.container import Container
from faultlab.app.sandbox.network import listen_on_host, port_of
from faultlab.errors import UsageError
from faultlab.manifest import load
from tests.support.docker_engines import podman, stand_in
from tests.support.needs import missing, need
from tests.support.running import COMMAND, faultlab, need_postgres, run, witness

DOCKERFILE = "FROM python:3.12-slim\nWORKDIR /app\nCOPY . .\nENV FROM_IMAGE=yes\n"
QUICK = [
    ("[app]\n", "[app]\nsettle_seconds = 1\n"),
    ("[webhook]\n", '[checks]\nskip = ["no_return"]\n[webhook]\nevents = ["checkout.session.completed"]\n'),
]
POSTGRES = ("sqlite:///{data_dir}/shop.db", "postgres")
BUILDX = f"""#!{sys.executable}
import io, os, sys, tarfile, urllib.request
if "docker-cli-plugin-metadata" in sys.argv:
    sys.exit(print('{{"SchemaVersion": "0.1.0", "Vendor": "a stand-in"}}'))
with tarfile.open(fileobj=(context := io.BytesIO()), mode="w") as tar:
    tar.add(sys.argv[-1], ".")
url = os.environ["DOCKER_HOST"].replace("tcp", "http") + "/build?version=2"
answer = urllib.request.urlopen(url, context.getvalue()).read().decode()
sys.exit(answer if "error" in answer else 0)
"""


@pytest.fixture
def engine(tmp_path, monkeypatch):
    with stand_in(tmp_path / "engine") as server:
        monkeypatch.setenv("DOCKER_HOST", server.url)
        install_buildx(tmp_path, monkeypatch, "#!/bin/sh\nexit 1")
        yield server


def install_buildx(tmp_path, monkeypatch, script):
    """The real `docker` command finds it ahead of any other."""
    plugin = tmp_path / "docker/cli-plugins/docker-buildx"
    plugin.parent.mkdir(parents=True, exist_ok=True)
    plugin.write_text(script)
    plugin.chmod(0o755)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))


def shop(tmp_path, *edits, dockerfile=DOCKERFILE):
    prepared = witness(tmp_path / "shop", *QUICK, *edits)
    (prepared[0] / "Dockerfile").write_text(dockerfile)
    return prepared


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def folders_of(engine):
    return [Path(it["HostConfig"]["Mounts"][0]["Source"]) for it in engine.created]


def assert_survives_crashes(prepared):
    faults = ("crash_after_reply", "write_fails")
    ran = run(prepared, "--docker", "--jobs=2", only=["pay", *faults])
    ran.assert_clean()
    assert {ran.report["grid"]["pay"][name] for name in faults} == {"pass"}
    assert (ran.report["isolated"], ran.report["jobs"]) == (True, 2)


def test_a_correct_app_survives_crashes_and_failed_writes(engine, tmp_path):
    assert_survives_crashes(shop(tmp_path, ("[app]\n", '[app]\nbuild = "false"\n')))
    assert (len(engine.created), engine.containers) == (2, {})
    assert not any(folder.exists() for folder in folders_of(engine))


def test_a_finding_is_replayed_in_a_container(engine, tmp_path):
    prepared = shop(tmp_path, dockerfile=f"{DOCKERFILE}ENV QUIRK=one-key\n")
    [finding] = run(prepared, "--docker", "--jobs=1", only=["two_purchases", "duplicate"]).findings
    assert "it still fails" in faultlab(prepared, "replay", finding["replay"]).output
    assert len(engine.created) == 2


async def test_commands_have_the_image_and_none_of_the_host(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("FROM_CALLER", "yes")
    need_postgres()
    folder, _ = shop(tmp_path, POSTGRES, ("app.py setup", "app.py setup && touch made-by-setup"))
    manifest = load(folder)
    app = await App.open(manifest, image=build_image(manifest))
    app.values["price.pack"] = "price_1"
    try:
        output = await app.run("echo $PWD $FROM_IMAGE $FROM_CALLER; echo oh >&2; exit 7")
        assert (output.status, output.stdout, output.stderr) == (7, "/app yes\n", "oh\n")
        assert (await app.run("kill -9 $$")).status == -9
        with listen_on_host() as ours:
            dial = f"import socket; socket.create_connection(('127.0.0.1', {port_of(ours)}))"
            assert "ConnectionRefusedError" in (await app.run(f'python -c "{dial}"')).stderr
        assert app.shell.shims == {"python"}
        assert app.can_copy
        await app.setup()
        assert await app.database.query("select count(*) from grants", {}) == 0
        assert not app.can_copy
        assert not (folder / "made-by-setup").exists()
    finally:
        await app.close()


async def test_names_resolve_in_a_container_and_the_authority_is_trusted(engine, tmp_path, serve_stripe):
    async def twin(request):
        return web.Response(text=request.host)

    need("curl")
    folder, _ = shop(tmp_path)
    shutil.copy(certifi.where(), folder / "own.pem")
    manifest = load(folder)
    app = await App.open(manifest, image=build_image(manifest))
    app.values["price.pack"] = "price_1"
    try:
        assert (await app.run("tail -n +3 /proc/net/dev | cut -d: -f1")).stdout.split() == ["lo"]
        await serve_stripe(app, twin)
        # As PHP's SDK does, which names its own file and leaves curl's folder of roots as it is.
        output = await app.run("env -i /usr/bin/curl -sS --cacert own.pem https://api.stripe.com")
        assert output.stdout == "api.stripe.com", output.stderr
    finally:
        await app.close()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind(engine, tmp_path, ending):
    folder, env = shop(tmp_path, ("python app.py setup", "touch {data_dir}/began; sleep 100"))
    with subprocess.Popen([*COMMAND, "run", "--docker"], cwd=folder, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: any((it / "data/began").exists() for it in folders_of(engine)))
        finally:
            process.send_signal(ending)
    wait_until(lambda: not engine.containers and not folders_of(engine)[0].exists())


async def test_a_container_that_ends_at_once_is_explained(engine, tmp_path):
    engine.loader.write_text("#!/bin/sh\necho no such loader >&2\n")
    manifest = load(shop(tmp_path)[0])
    with pytest.raises(UsageError, match=r"did not connect to faultlab \(no such loader\)"):
        await App.open(manifest, image=build_image(manifest))
    assert not folders_of(engine)[0].exists()


def test_each_obstacle_is_named_with_its_mend(engine, tmp_path, monkeypatch):
    def refused(folder, words):
        with pytest.raises(UsageError, match=words):
            build_image(load(folder))

    refused(witness(tmp_path / "bare")[0], "needs a Dockerfile .* Write one")
    refused(shop(tmp_path, ("{data_dir}/shop.db", "shop.db"))[0], "app.database: .* Write")
    refused(folder := shop(tmp_path, dockerfile="RUN false")[0], "could not be built: `false` failed")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    refused(folder, "No Docker engine answers .* set DOCKER_HOST")
    monkeypatch.setitem(sys.modules, "docker", None)
    refused(folder, "--docker needs faultlab's docker extra")


def test_a_dockerfile_that_needs_buildkit_gets_it(engine, tmp_path, monkeypatch):
    need("docker")
    folder, _ = shop(tmp_path, dockerfile=f"{DOCKERFILE}RUN --mount=type=cache,target=/root/.npm true\n")
    with pytest.raises(UsageError, match=r"(?s)requires BuildKit.*install .* buildx"):
        build_image(load(folder))
    install_buildx(tmp_path, monkeypatch, BUILDX)
    assert build_image(load(folder)).env["FROM_IMAGE"] == "yes"
    (folder / "Dockerfile").write_text("RUN false")
    with pytest.raises(UsageError, match=r"(?s)could not be built.*`false` failed"):
        build_image(load(folder))
    assert engine.builders == ["legacy", "buildkit", "legacy", "buildkit"]


@pytest.mark.parametrize(
    ("info", "words"),
    [
        ({"OperatingSystem": "Docker Desktop"}, "is Docker Desktop"),
        ({"Name": "build-box"}, "is on another machine, build-box"),
        ({"KernelVersion": "6.0.0-vm"}, "runs on another kernel"),
    ],
)
def test_an_engine_elsewhere_is_refused_before_any_build(engine, tmp_path, info, words):
    engine.info |= info
    with pytest.raises(UsageError, match=f"{words}.* Leave out --docker"):
        build_image(load(shop(tmp_path)[0]))
    assert engine.builders == []


def test_podman_builds_the_image_and_takes_both_containers_options(tmp_path, monkeypatch):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        for name in ("lib/loader", "usr/python"):
            tar.addfile(tarfile.TarInfo(name))
    manifest = load(shop(tmp_path, dockerfile=DOCKERFILE.replace("python:3.12-slim", "scratch"))[0])
    with podman() as (address, api):
        monkeypatch.setenv("DOCKER_HOST", address)
        api.import_image_from_data(archive.getvalue(), repository="python")
        # By its id, so that nothing can be pulled.
        monkeypatch.setattr(images, "PYTHON_IMAGE", *api.images(quiet=True))
        image = build_image(manifest)
        assert (image.folder, image.env["FROM_IMAGE"]) == (Path("/app"), "yes")

        (private := tmp_path / "faultlab-copy").mkdir()
        (container := Container(image, private)).create(api)
        app = api.inspect_container(private.name)
        assert (app["HostConfig"]["NetworkMode"], app["HostConfig"]["AutoRemove"]) == ("none", True)
        assert [it["Source"] for it in app["Mounts"] if it["RW"]] == [str(private)]
        assert app["Config"]["User"] in (f"{os.geteuid()}:{os.getegid()}", "0:0")
        assert app["Args"][-1] == str(private)
        container.remove()

        monkeypatch.chdir(tmp_path)
        id = agent_container.create(api, image.id, Settings(environments=[], mounts=[private]))
        agent = api.inspect_container(id)
        assert (agent["HostConfig"]["NetworkMode"], agent["HostConfig"]["ShmSize"]) == ("host", 2**30)
        assert "seccomp=unconfined" in agent["HostConfig"]["SecurityOpt"]
        assert {it["Source"]: it["RW"] for it in agent["Mounts"]}[str(private)] is False
        assert [it["Id"] for it in api.containers(all=True)] == [id["Id"]]
        api.remove_container(id, v=True, force=True)


def test_on_a_real_engine(tmp_path, monkeypatch):
    """It pulls images, so the engine must be named."""
    if not (address := os.environ.get("FAULTLAB_DOCKER_HOST")):
        missing("a Docker engine")
    monkeypatch.setenv("DOCKER_HOST", address)
    assert_survives_crashes(shop(tmp_path))
    with docker.APIClient(address) as api:
        wait_until(lambda: not api.containers(all=True, filters={"name": "faultlab-"}))
