import json
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from faultlab.errors import UsageError
from faultlab.report import files, store
from graders.history import Delivered, entries
from tests.report import samples


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_format_1_report_still_opens():
    report = store.load_report(samples.FORMAT_1)
    [finding] = report.findings
    assert (report.verdict, finding.id, finding.expected, finding.actual) == ("fail", samples.ID, 100, 200)
    sent = list(entries(finding.history, Delivered))
    assert len(sent) == 6 and all(it.payload["id"] == it.event for it in sent)


def test_a_format_1_finding_still_opens():
    saved, plan = store.load_finding(samples.FORMAT_1 / "findings" / f"{samples.ID}.json")
    assert saved.id == samples.ID
    assert [step.do for step in plan.steps] == ["signup", "buy", "pay"]
    assert [(it.kind, it.on) for it in plan.faults] == [("duplicate", "checkout.session.completed")]


def test_a_saved_run_reads_back_the_same(tmp_path):
    report = samples.failing()
    store.save(report, tmp_path, {"MODE": "test"})
    assert listing(tmp_path) == [f"findings/{samples.ID}.json", "report.html", "report.json"]
    assert store.load_report(tmp_path) == report
    assert store.load_finding(Path(report.findings[0].replay))[0].env == {"MODE": "test"}


def test_hostile_text_is_stored_and_read_back(tmp_path):
    store.save(samples.hostile(), tmp_path, {})
    assert store.load_report(tmp_path).findings[0].log == samples.HOSTILE


def test_any_value_of_a_fact_is_stored_as_strict_json():
    found = samples.finding(actual=[b"\xff", Decimal("1.5"), float("inf"), date(2030, 1, 2), True])
    stored = json.loads(store.to_json(found))
    assert stored["actual"] == ["ff", "1.5", "inf", "2030-01-02", True]


def test_a_moved_folder_replays_from_where_it_is(tmp_path):
    store.save(samples.failing(), tmp_path / "was", {})
    (tmp_path / "was").rename(tmp_path / "is")
    assert Path(store.load_report(tmp_path / "is").findings[0].replay).parent == tmp_path / "is/findings"


def test_a_reused_folder_loses_stale_findings_and_nothing_else(tmp_path):
    store.save(samples.failing(), tmp_path, {})
    shutil.copy(tmp_path / f"findings/{samples.ID}.json", tmp_path / "findings/kept.json")
    (tmp_path / "findings/mine.json").write_text(json.dumps({"id": "mine"}))
    (tmp_path / "notes.txt").write_text("mine")
    store.check_folder(tmp_path)
    store.save(samples.passing(), tmp_path, {})
    assert listing(tmp_path) == [
        "findings/kept.json",
        "findings/mine.json",
        "notes.txt",
        "report.html",
        "report.json",
    ]
    assert samples.ID not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["report.json", "report.html", "findings"])
def test_another_programs_file_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="is not faultlab's"):
        store.check_folder(tmp_path)
    assert listing(tmp_path) == [name]


@pytest.mark.parametrize(
    ("name", "load"), [("report.json", store.load_report), (f"findings/{samples.ID}.json", store.load_finding)]
)
def test_a_file_saved_as_windows_1252_is_refused_with_the_cause_and_opens_as_utf_8(tmp_path, name, load):
    stored = json.loads((samples.FORMAT_1 / name).read_bytes())
    del stored["manifest"]
    text = json.dumps({"manifest": "café/faultlab.toml", **stored}, indent=2, ensure_ascii=False)
    file = tmp_path / "edited.json"
    file.write_text(text, "cp1252", errors="replace")
    with pytest.raises(UsageError, match=r"edited.json is not UTF-8 text \(line 2\).*save it as UTF-8"):
        load(file)
    file.write_text(text, "utf-8")
    assert "café/faultlab.toml" in repr(load(file))


def test_a_write_replaces_the_file_whole_and_keeps_a_link(tmp_path):
    (tmp_path / "target").write_text("old")
    (tmp_path / "link").symlink_to("target")
    with open(tmp_path / "target") as reader:
        files.write(tmp_path / "link", "new")
        assert reader.read() == "old"
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_text() == "new"
    assert listing(tmp_path) == ["link", "target"]
