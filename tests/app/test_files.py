"""Whatever the app writes is its copy's own, is reset with it, and never reaches the user's files."""

import json
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from faultlab.app import Action
from tests.app.packages import node_with_sqlite
from tests.support.needs import need

# Each argument is a verb and a path. Prints what the reads found.
PROGRAMS = {
    "files.py": """
        import json, os, pathlib, shutil, sys
        def read(path):
            if os.path.isdir(path):
                return sorted(os.listdir(path))
            return path.read_text() if path.exists() else None
        found = []
        for verb, name in (it.split("=") for it in sys.argv[1:]):
            path = pathlib.Path(name).expanduser()
            if verb == "read":
                found.append(read(path))
            elif verb == "add":
                path.parent.mkdir(parents=True, exist_ok=True)
                with open(path, "a") as file:
                    file.write("+")
            elif verb == "replace":
                pathlib.Path(f"{path}.new").write_text("new")
                os.replace(f"{path}.new", path)
            else:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        print(json.dumps(found))
    """,
    "files.cjs": """
        const fs = require('fs'), found = [];
        (async () => {
          for (const [verb, name] of process.argv.slice(2).map((it) => it.split('='))) {
            const path = name.replace('~', require('os').homedir());
            if (verb === 'read') {
              const status = fs.statSync(path, { throwIfNoEntry: false });
              if (status?.isDirectory()) found.push(fs.readdirSync(path).sort());
              else found.push(status ? await fs.promises.readFile(path, 'utf8') : null);
            } else if (verb === 'add') {
              await fs.promises.mkdir(require('path').dirname(path), { recursive: true });
              await new Promise((done) => fs.createWriteStream(path, { flags: 'a' }).end('+', done));
            } else if (verb === 'replace') {
              fs.writeFileSync(`${path}.new`, 'new');
              fs.renameSync(`${path}.new`, path);
            } else fs.rmSync(path, { recursive: true });
          }
          console.log(JSON.stringify(found));
        })();
    """,
}


@pytest.fixture(params=[f"{sys.executable} files.py", "node files.cjs"], ids=["python", "node"])
def do(request):
    need(request.param.split()[0])

    async def do(app, verb, *paths):
        values = {f"v{number}": f"{verb}={path}" for number, path in enumerate(paths)}
        output = await app.run(" ".join([request.param, *(f"{{{name}}}" for name in values)]), values)
        assert output.status == 0, output.stderr
        return json.loads(output.stdout)

    return do


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


async def test_writes_anywhere_are_private_and_are_reset(open_app, tmp_path, monkeypatch, do, isolate):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = open_app.folder
    with tempfile.TemporaryDirectory(dir="/var/tmp") as far, tempfile.TemporaryDirectory(dir="/dev/shm") as mounted:
        real = [folder / "state", folder / "node_modules/a/b", folder / "absolute", tmp_path / "parent"]
        real += [tmp_path / "home/.shop/state", tmp_path / "linked/state", Path(far, "state"), Path(mounted, "state")]
        for path in real:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("mine")
        (folder / "link").symlink_to(tmp_path / "linked")
        paths = ["state", "node_modules/a/b", real[2], "../parent", "~/.shop/state", "link/state", *real[6:]]
        new = [f"{path}-more/file" for path in paths]
        app, other = [await open_app(files=PROGRAMS, isolate=isolate) for _ in range(2)]
        before = [contents(Path(it)) for it in (tmp_path, far, mounted)]

        await do(app, "add", *paths)
        snapshot = await app.snapshot()
        await do(app, "add", *paths, *new)
        await app.kill()
        assert await do(app, "read", *paths, *new) == ["mine++"] * 8 + ["+"] * 8
        assert await do(other, "read", *paths, *new) == ["mine"] * 8 + [None] * 8
        await do(other, "replace", *paths[:4])
        await do(other, "remove", *paths[4:])
        assert await do(other, "read", *paths) == ["new"] * 4 + [None] * 4
        for copy in (app, other):
            await copy.restore(snapshot)
            assert await do(copy, "read", *paths, *new) == ["mine+"] * 8 + [None] * 8
        assert app.can_copy
        assert [contents(Path(it)) for it in (tmp_path, far, mounted)] == before


async def test_removals_are_saved_and_undone(open_app, tmp_path, do, isolate):
    (tmp_path / "beside").mkdir()
    (tmp_path / "beside/a").write_text("a")
    files = {"old/a": "a", "emptied/a": "a", "kept/a": "a", "kept/b": "b"}
    app, other = [await open_app(files=PROGRAMS | files, isolate=isolate) for _ in range(2)]
    before = contents(tmp_path)
    await do(app, "remove", "old", "emptied", tmp_path / "beside/a")
    await do(app, "add", "emptied/new")
    snapshot = await app.snapshot()
    await do(app, "remove", "kept", tmp_path / "beside")
    await do(app, "add", "old/again", "kept")
    for copy in (app, other, app):
        await copy.restore(snapshot)
        found = await do(copy, "read", "old", "emptied", "kept", "kept/b", tmp_path / "beside")
        assert found == [None, ["new"], ["a", "b"], "b", []]
    assert contents(tmp_path) == before


async def test_a_reset_does_not_follow_a_link_that_took_a_folders_place(open_app, tmp_path, isolate):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a").write_text("mine")
    app = await open_app(files={"folder/a": "a"}, isolate=isolate)
    snapshot, before = await app.snapshot(), contents(tmp_path)
    assert (await app.run("rm -r folder && ln -s {to} folder", {"to": str(tmp_path / "mine")})).status == 0
    await app.restore(snapshot)
    assert ((await app.run("cat folder/a")).stdout, contents(tmp_path)) == ("a", before)


async def test_build_writes_to_the_real_folder_and_the_app_sees_it(open_app, isolate):
    app = await open_app(build="mkdir dist && echo built > dist/app", isolate=isolate)
    assert (await app.run("cat dist/app")).status == 1
    await app.build()
    assert (await app.run("cat dist/app")).stdout == (open_app.folder / "dist/app").read_text() == "built\n"


@pytest.mark.parametrize("name", ["dev.db", "../dev.db"])
@pytest.mark.parametrize("journal", ["wal", "delete"])
async def test_the_users_sqlite_file_is_read_locked_faulted_and_reset_untouched(open_app, name, journal, isolate):
    with closing(sqlite3.connect(open_app.folder / name)) as mine:
        mine.executescript(f"pragma journal_mode = {journal}; create table t (n); insert into t values (1)")
    script = f"import sqlite3\nwith sqlite3.connect({name!r}, timeout=0) as db: db.execute('update t set n = n + 1')"
    app = await open_app(files={"add.py": script}, database=f"sqlite:///{name}", isolate=isolate)
    before, add = contents(open_app.folder.parent), f"{sys.executable} add.py"

    async def fail(moment):
        return Action.FAIL

    await app.run(add)
    snapshot = await app.snapshot()
    await app.run(add)
    async with app.database.hold_writes() as held:
        assert held and "database is locked" in (await app.run(add)).stderr
    app.database.gate = fail
    assert "disk I/O error" in (await app.run(add)).stderr
    assert await app.database.query("select n from t", {}) == 3
    await app.restore(snapshot)
    assert await app.database.query("select n from t", {}) == 2
    assert app.can_copy
    assert contents(open_app.folder.parent) == before


async def test_the_layer_holds_for_any_program(open_app, tmp_path):
    app = await open_app()
    names = [f"{folder}/faultlab-test-{os.getpid()}" for folder in ("/tmp", "/var/tmp", "/dev/shm", tmp_path)]
    assert (await app.run(f"echo x | tee {' '.join(names)} > /dev/null && cat {' '.join(names)}")).stdout == "x\n" * 4
    assert not any(map(os.path.exists, names))


async def test_the_shells_writes_are_kept_in_too(open_app, tmp_path, isolate):
    for name in ("a", "b", "c", "d"):
        (tmp_path / name).write_text("mine")
    script = f"echo x > ../a; echo x >> '{tmp_path}/b'; rm {tmp_path}/c; cp ../a ../d; rm -r node_modules/a"
    app = await open_app(files={"node_modules/a/b": "mine"}, isolate=isolate)
    before = contents(tmp_path)
    output = await app.run(f"{script}; cat ../a ../b ../d; ls node_modules/")
    assert (output.stdout, output.stderr, contents(tmp_path)) == ("x\nminex\nx\n", "", before)


@pytest.mark.parametrize(
    "command",
    [
        f"{sys.executable} -c 'import os, sys; os.replace(*sys.argv[1:])'",
        "node -e 'fs.renameSync(...process.argv.slice(1))'",
    ],
    ids=["python", "node"],
)
async def test_a_file_or_folder_can_be_renamed_from_anywhere_to_anywhere(open_app, command, isolate):
    need(command.split()[0])
    app = await open_app(files={"old/a": "a"}, isolate=isolate)
    output = await app.run(f"{command} old new && {command} new/a {{data_dir}}/b && cat {{data_dir}}/b && ls new")
    assert (output.stdout, output.stderr) == ("a", "")


async def test_nodes_sqlite_opens_a_copy_of_the_users_file(open_app, isolate):
    (open_app.folder / "node_modules").symlink_to(node_with_sqlite())
    file = open_app.folder / "dev.db"
    with closing(sqlite3.connect(file)) as mine:
        mine.executescript("create table t (n); insert into t values (1)")
    script = f"require('better-sqlite3')({json.dumps(str(file))}).exec('update t set n = 2')"
    app = await open_app(files={"write.js": script}, database="sqlite:///dev.db", isolate=isolate)
    before = file.read_bytes()
    assert (await app.run("node write.js")).stderr == ""
    assert (await app.database.query("select n from t", {}), file.read_bytes()) == (2, before)
