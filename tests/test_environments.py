"""The environments as data: every patch applies and leaves a well-formed app."""

import ast
import json
import re
import subprocess
import tomllib

import pytest

from faultlab import environments
from faultlab.errors import UsageError
from faultlab.faults import FAULTS
from tests.support.installs import ROOT
from tests.support.needs import need

VARIANTS = [(name, variant) for name in environments.names() for variant in environments.variants(name)]


def contents(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*") if path.is_file()}


def check_syntax(path):
    if command := {".js": ["node", "--check"], ".php": ["php", "-l"]}.get(path.suffix):
        need(command[0])
        done = subprocess.run([*command, path], capture_output=True, text=True, timeout=30)
        assert done.returncode == 0, done.stderr
    elif parse := {".py": ast.parse, ".toml": tomllib.loads, ".json": json.loads}.get(path.suffix):
        parse(path.read_text())


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """The only environment, with one file and no variants."""
    folder = tmp_path / "environments/tiny"
    (folder / "solution").mkdir(parents=True)
    (folder / "variants").mkdir()
    (folder / "environment.toml").write_text('group = "gym"\nsummary = "s"\ndesign = "d"\n')
    (folder / "TASK.md").touch()
    (folder.parent / "TESTS.md").touch()
    (folder.parent / "DATA.md").touch()
    (folder / "solution/faultlab.toml").touch()
    (folder / "solution/app.py").write_text("a = 1\nb = 1\n")
    monkeypatch.setattr(environments, "root", lambda: folder.parent)
    return folder


@pytest.mark.parametrize("name", environments.names())
def test_a_solution_is_exported_with_its_manifest_and_pins(name, tmp_path):
    folder = environments.export(name, tmp_path / "app")
    assert (folder / "faultlab.toml").exists()
    assert (folder / "requirements.txt").exists() or (folder / "package.json").exists() or any(folder.rglob("*.php"))
    for file in contents(folder):
        check_syntax(folder / file)


@pytest.mark.parametrize(("name", "variant"), VARIANTS)
def test_a_patch_changes_just_the_files_it_names_and_keeps_their_syntax(name, variant, tmp_path):
    solution = contents(environments.export(name, tmp_path / "solution"))
    patched = contents(environments.export(name, tmp_path / "variant", variant))
    changed = {str(file) for file in patched if patched[file] != solution[file]}
    assert changed == {edit.file for edit in environments.variants(name)[variant].edit}
    for file in changed:
        check_syntax(tmp_path / "variant" / file)


@pytest.mark.parametrize("name", environments.names())
def test_variants_name_their_kind_and_axis_and_a_fault_that_their_sweep_has(name):
    for variant in environments.variants(name).values():
        assert variant.axis in ("idempotence", "reconciliation", "recovery", "authenticity")
        # An audit's rules cover more than payments.
        assert variant.kinds or environments.about(name).draw
        assert all(1 <= kind <= 52 for kind in variant.kinds)
        if variant.fault:
            assert FAULTS[variant.fault].axis == variant.axis
        if variant.exercise:
            assert variant.fault in (None, *environments.exercises(name)[variant.exercise])


@pytest.mark.parametrize("name", environments.names())
def test_a_starter_has_its_task_and_dockerfile_and_no_checks(name, tmp_path):
    files = {str(file) for file in contents(environments.export(name, tmp_path, "starter"))}
    assert {"TASK.md", "faultlab.toml", "Dockerfile"} <= files
    assert not any("checks" in file or "variants" in file for file in files)


def test_any_of_an_audits_bugs_go_together_and_each_has_a_check():
    for name in (it for it in environments.names() if environments.about(it).draw):
        bugs = list(environments.variants(name))
        assert environments.with_bugs(name, bugs) == environments.with_bugs(name, reversed(bugs))
        repairs = environments.read(environments.folder_of(name) / "repairs")
        assert repairs.keys() == set(map(environments.repair_file, bugs))
        assert len({tuple(environments.drawn(name, seed)) for seed in range(20)}) > 15


def test_a_wrong_repair_names_checks_that_its_task_has():
    for name in (it for it in environments.names() if environments.about(it).base):
        named = {environments.repair_file(it.check) for it in environments.variants(name).values()}
        assert named and named <= {file.rpartition("/")[2] for file in environments.checks(name)}


def test_a_sample_stands_in_for_given_files_and_is_smaller():
    samples = {name: found for name in environments.names() if (found := environments.sample(name))}
    for name, sample in samples.items():
        given = environments.given(name)
        assert all(len(content) < len(given[file]) for file, content in sample.items())
    assert samples


def test_the_variants_cover_every_kind_in_the_manual():
    table = (ROOT / "docs/measurements.md").read_text().partition("## Bug kinds")[2]
    covered = {kind for name, variant in VARIANTS for kind in environments.variants(name)[variant].kinds}
    assert covered == set(map(int, re.findall(r"\| (\d+) \|", table))) == set(range(1, 53))


def test_an_unknown_environment_lists_the_choices(tmp_path):
    with pytest.raises(UsageError, match=r"no environment '\.\.'.*credit-packs"):
        environments.export("..", tmp_path)


def test_an_unknown_variant_lists_the_choices(tmp_path):
    with pytest.raises(UsageError, match=r"no variant 'nope'.*solution.*no-dedupe"):
        environments.export("credit-packs", tmp_path, "nope")


def test_an_export_that_would_overwrite_a_file_writes_nothing(tmp_path):
    (tmp_path / "requirements.txt").write_text("mine")
    with pytest.raises(UsageError, match=r"requirements\.txt already exists"):
        environments.export("credit-packs", tmp_path)
    assert list(contents(tmp_path).values()) == ["mine"]


def test_exporting_onto_a_file_is_a_usage_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="Cannot write"):
        environments.export("credit-packs", tmp_path / "file")


def test_what_running_an_app_leaves_behind_is_not_exported(tiny, tmp_path):
    (tiny / "solution/__pycache__").mkdir()
    (tiny / "solution/__pycache__/app.pyc").touch()
    exported = {path.name for path in environments.export("tiny", tmp_path / "app").iterdir()}
    assert exported == {"app.py", "faultlab.toml", "TASK.md"}


@pytest.mark.parametrize(("old", "count"), [("= 1", 2), ("c", 0)])
def test_an_edit_must_match_exactly_once(tiny, tmp_path, old, count):
    edit = f'[[edit]]\nfile = "app.py"\nold = "{old}"\nnew = "x"\n'
    (tiny / "variants/bug.toml").write_text(f'summary = "s"\nkinds = [1]\naxis = "recovery"\n{edit}')
    with pytest.raises(ValueError, match=f"tiny/bug.*occurs {count} times"):
        environments.export("tiny", tmp_path / "app", "bug")
