"""The score `repair`, on a small audit made of the credit-packs environment."""

import json
import shutil

import pytest

from faultlab import environments
from faultlab.agents import external, prompts
from faultlab.agents.harbor import exporting
from faultlab.agents.records import Round
from faultlab.benchmark import measuring
from faultlab.benchmark.grading import run_checks, written
from faultlab.benchmark.results import Check, Grade
from faultlab.errors import UsageError

NAME = "small-audit"
BUGS = ["error-swallowed", "no-dedupe"]
SUPPORT = """
def paid(site):
    user = site.json("POST", "/users", {"email": "one@example.com"})["id"]
    site.json("POST", f"/users/{user}/checkout", {"reference": "first"})
    site.pay(site.made("checkout.session")[0]["id"])
    events = [it for it in site.events() if it.type == "checkout.session.completed"]
    return events, lambda: site.json("GET", f"/users/{user}")["credits"]
"""
CHECK = """
from support import paid

def test_it(site):
    events, credits = paid(site)
    {}
    site.deliver()
    assert credits() == 100
"""


@pytest.fixture(autouse=True)
def small_audit(tmp_path, monkeypatch):
    real, folder = environments.folder_of("credit-packs"), tmp_path / "environments" / NAME
    shutil.copytree(real / "solution", folder / "solution")
    files = {
        "environment.toml": 'group = "repair"\nsummary = "s"\ndesign = "d"\ndraw = 1\n',
        "TASK.md": "",
        "../DATA.md": "",
        "../TESTS.md": "",
        "checks/support.py": SUPPORT,
        "checks/test_buying.py": CHECK.format("site.send(*events)"),
        "repairs/test_no_dedupe.py": CHECK.format("site.send(*events, *events)"),
        "repairs/test_error_swallowed.py": CHECK.format("site.fail_commit('error'); site.send(*events)"),
        **{f"variants/{bug}.toml": (real / f"variants/{bug}.toml").read_text() for bug in BUGS},
    }
    environments.write({file: text.encode() for file, text in files.items()}, folder)
    monkeypatch.setattr(environments, "root", lambda: folder.parent)
    return folder


def seed_that_draws(bug):
    return next(seed for seed in range(20) if environments.drawn(NAME, seed) == [bug])


@pytest.mark.parametrize(
    ("left", "drawn", "build", "repair"),
    [(["no-dedupe"], BUGS, 1, 0.5), (["no-dedupe"], ["error-swallowed"], 0.5, 0)],
    ids=["one of two is mended", "one is mended and another brought in"],
)
def test_repair_is_the_share_mended_or_0_if_something_broke(left, drawn, build, repair):
    with written(NAME, environments.with_bugs(NAME, left)) as folder:
        scores = Grade(checks=run_checks(NAME, folder, environments.checks(NAME, drawn))).scores
    assert (scores["build"], scores["repair"]) == (build, repair)


def test_a_bug_is_mended_only_if_all_of_its_checks_pass_and_its_name_is_not_told():
    results = [("a", "pass"), ("a", "unknown"), ("b", "pass"), ("secret", "fail")]
    checks = [Check(name=f"{bug}/it", status=status, repair=bug) for bug, status in results]
    assert Grade(checks=checks).scores["repair"] == 1 / 3
    told = prompts.feedback(Round(number=1, checks=checks))
    assert ("2 faults" in told, "secret" in told) == (True, False)


@pytest.mark.long
def test_env_check_wants_each_bug_caught_alone_and_among_the_others(small_audit):
    assert all(measuring.measure(NAME, it, 1).passed for it in ("starter", "no-dedupe"))
    (small_audit / "repairs/test_no_dedupe.py").write_text(CHECK.format("site.send(*events)"))
    assert measuring.measure(NAME, "starter", 1).detail == "no-dedupe: no check of it fails"
    assert measuring.measure(NAME, "no-dedupe", 1).detail == "not caught by a check"
    shutil.copy(small_audit / "repairs/test_error_swallowed.py", small_audit / "repairs/test_no_dedupe.py")
    assert measuring.measure(NAME, "no-dedupe", 1).detail.startswith("its check fails on the other bugs")


@pytest.mark.parametrize("bug", BUGS)
def test_a_seed_chooses_the_starters_bugs_and_is_kept_for_grading(bug, tmp_path):
    folder = environments.export(NAME, tmp_path / "work", "starter", seed := seed_that_draws(bug))
    assert environments.read(folder) == environments.files_of(NAME, bug) | {".seed": b"%d\n" % seed}
    assert external.seed_of(folder, NAME) == seed
    (folder / ".seed").unlink()
    with pytest.raises(UsageError, match="must hold the --seed"):
        external.check(folder, NAME, "agent")


def test_harbors_verifier_gets_the_drawn_checks_and_no_answer(tmp_path, monkeypatch):
    seed = seed_that_draws("no-dedupe")
    exporting.export(NAME, tmp_path / "task", seed)
    starter, checks = environments.files_of(NAME, "starter", seed), environments.checks(NAME, ["no-dedupe"])
    monkeypatch.setattr(environments, "root", lambda: tmp_path / "task/tests/source/faultlab/_environments")
    assert environments.files_of(NAME, "starter") == environments.files_of(NAME, "solution") == starter
    assert (environments.checks(NAME), environments.variants(NAME)) == (checks, {})


def test_a_task_on_a_base_has_its_planted_bugs_its_checks_and_its_own_changes(small_audit):
    edit = '[[edit]]\nfile = "requirements.txt"\nold = "stripe=="\nnew = "stripe>="\n'
    about = f'group = "repair"\nsummary = "s"\ndesign = "d"\nbase = "{NAME}"\nplanted = {json.dumps(BUGS[1:])}\n'
    files = {"TASK.md": b"", "solution/mend.py": b"whole", "starter/mend.py": b"stub", "repairs/test_data.py": b""}
    environments.write(files | {"environment.toml": (about + edit).encode()}, small_audit.with_name("incident"))
    starter, solution = (environments.files_of("incident", it) for it in ("starter", "solution"))
    assert starter == environments.files_of(NAME, "no-dedupe") | {"mend.py": b"stub"}
    assert (solution["mend.py"], b"stripe>=" in solution["requirements.txt"]) == (b"whole", True)
    assert sorted(environments.checks("incident")) == [
        "checks/support.py",
        "checks/test_buying.py",
        "repairs/test_data.py",
        "repairs/test_no_dedupe.py",
    ]


def test_the_agent_gets_the_sample_and_is_graded_on_the_whole(small_audit, tmp_path, monkeypatch):
    about = (small_audit / "environment.toml").read_text() + 'given = ["data.sql"]\n'
    (small_audit / "environment.toml").write_text(about)
    environments.write({"solution/data.sql": b"whole", "sample/data.sql": b"part"}, small_audit)
    work = environments.export(NAME, tmp_path / "work", "starter")
    exporting.export(NAME, task := tmp_path / "task")
    assert [(it / "data.sql").read_bytes() for it in (work, task / "environment/app")] == [b"part", b"part"]
    assert environments.given(NAME)["data.sql"] == b"whole"
    monkeypatch.setattr(environments, "root", lambda: task / "tests/source/faultlab/_environments")
    assert environments.given(NAME)["data.sql"] == b"whole"
