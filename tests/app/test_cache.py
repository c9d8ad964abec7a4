import json
import os

import pytest

from faultlab.app import cache
from faultlab.app.cache import clear_snapshots, load_snapshot, save_snapshot

SETTINGS = {"setup": "cp seed.txt {data_dir}", "env": {"DATA": "{data_dir}"}}


@pytest.fixture(autouse=True)
def own_cache(open_app, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # A copy that stands still, should faultlab's source be edited while the tests run.
    (tmp_path / "source").mkdir()
    monkeypatch.setattr("faultlab.app.fingerprint._SOURCE", tmp_path / "source")
    (open_app.folder / "seed.txt").write_text("seed")


async def set_up_and_save(app):
    assert await load_snapshot(app) is None
    await app.setup()
    await save_snapshot(app, await app.snapshot(), b"twin")
    await app.close()


async def test_a_later_run_starts_from_the_saved_snapshot(open_app):
    await set_up_and_save(await open_app(**SETTINGS))
    app = await open_app(**SETTINGS, tables="[facts.new]\nrun = 'true'")
    snapshot, extra = await load_snapshot(app)
    await app.restore(snapshot)
    assert (extra, (app.data_dir / "seed.txt").read_text()) == (b"twin", "seed")
    assert (clear_snapshots(), clear_snapshots()) == (1, 0)
    assert await load_snapshot(app) is None


@pytest.mark.usefixtures("postgres")
async def test_postgres_is_saved_with_its_roles_settings_and_a_url_that_setup_stored(open_app):
    settings = {"setup": "true", "database": "postgres", "env": {"URL": "{database_url}"}}
    app = await open_app(**settings)
    seed = "create role shop; create table t as select 7 as n; alter table t owner to shop; "
    seed += f"create table urls as select '{app.database.url}' as url; alter database postgres set work_mem = '7MB'"
    await app.database._server.administer(seed)
    await set_up_and_save(app)
    app = await open_app(**settings)
    await app.restore((await load_snapshot(app))[0])
    assert await app.database.query("select n || tableowner from t, pg_tables where tablename = 't'", {}) == "7shop"
    assert await app.database.query("select url from urls", {}) == app.database.url
    assert await app.database.query("show work_mem", {}) == "7MB"


def stored(name):
    (path,) = cache.cache_folder().rglob(name)
    return path


CHANGES = {
    "a file": lambda folder: (folder / "seed.txt").write_text("deed"),
    "a Python package": lambda folder: (folder / ".venv/lib/python3.11/site-packages/a-2.dist-info").mkdir(),
    "a Node package": lambda folder: (folder / "node_modules").mkdir(),
    "faultlab itself": lambda folder: (folder.parent / "source/new.py").touch(),
    "damaged data": lambda _: stored("seed.txt").write_text("deed"),
    "damaged extra": lambda _: stored("extra").unlink(),
    "damaged record": lambda _: stored("entry.json").write_text("{"),
    "age": lambda _: os.utime(stored("entry.json"), (0, 0)),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_a_change_is_a_miss_until_saved_again(open_app, change):
    (open_app.folder / ".venv/lib/python3.11/site-packages").mkdir(parents=True)
    (open_app.folder / ".venv/pyvenv.cfg").touch()
    await set_up_and_save(await open_app(**SETTINGS))
    CHANGES[change](open_app.folder)
    await set_up_and_save(await open_app(**SETTINGS))
    assert await load_snapshot(await open_app(**SETTINGS)) is not None


async def test_a_change_to_an_editable_package_is_a_miss(open_app, tmp_path):
    (tmp_path / "library").mkdir()
    record = open_app.folder / ".venv/lib/python3.11/site-packages/library-1.dist-info/direct_url.json"
    record.parent.mkdir(parents=True)
    (open_app.folder / ".venv/pyvenv.cfg").touch()
    record.write_text(json.dumps({"url": (tmp_path / "library").as_uri(), "dir_info": {"editable": True}}))
    await set_up_and_save(await open_app(**SETTINGS))
    assert await load_snapshot(await open_app(**SETTINGS)) is not None
    (tmp_path / "library/migration.py").touch()
    assert await load_snapshot(await open_app(**SETTINGS)) is None


async def test_other_settings_are_a_miss_and_the_entries_are_bounded(open_app, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    for amount in range(3):
        await set_up_and_save(await open_app(**SETTINGS, tables=f"[prices.a]\namount = {amount}"))
    assert clear_snapshots() == 2


@pytest.mark.parametrize("setup", ["echo {data_dir} > config", "echo {data_dir} > {data_dir}/config"])
async def test_a_setup_that_a_snapshot_cannot_stand_for_is_not_saved(open_app, setup):
    await set_up_and_save(await open_app(**SETTINGS | {"setup": setup}))
    assert clear_snapshots() == 0


async def test_what_setup_did_to_the_apps_own_folder_is_saved(open_app):
    await set_up_and_save(await open_app(setup="mv seed.txt moved.txt"))
    app = await open_app(setup="mv seed.txt moved.txt")
    await app.restore((await load_snapshot(app))[0])
    assert (await app.run("ls *.txt")).stdout == "moved.txt\n"
