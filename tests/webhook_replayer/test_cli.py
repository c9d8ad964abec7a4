import json
import subprocess
import sys

import pytest

from webhook_replayer.cli import main


@pytest.fixture
def command(endpoint, tmp_path, monkeypatch, capsys):
    def run(content, *flags):
        path = tmp_path / "events.json"
        path.write_text(content)
        monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", endpoint.secret)
        monkeypatch.setattr(sys, "argv", ["", "send", str(path), "--to", endpoint.url, *flags])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_standard_input_is_sent_without_importing_faultlab(endpoint, events):
    flags = ["--to", endpoint.url, "--secret", endpoint.secret, "--duplicate", "2", "--order", "reverse"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "webhook_replayer", "send", "-", *flags],
        input=json.dumps(events, indent=2).encode("utf-16"),
        capture_output=True,
        timeout=60,
    )
    lines = done.stdout.decode().splitlines()
    assert done.returncode == 0
    assert endpoint.ids == ["evt_3", "evt_3", "evt_2", "evt_2", "evt_1", "evt_1"]
    assert lines[2].split()[:5] == ["evt_3", "charge.refunded", "2", "1", "200"]
    assert lines[-1] == "Events: 3 accepted, 0 never accepted, 0 dropped. Attempts: 6."
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"faultlab", "graders"}


def test_a_refused_event_exits_1_and_its_text_stays_text(command, endpoint, events):
    events[0]["id"] = "evt_\x1b[2J\n[red]"
    endpoint.answer = lambda event: 500 if event == events[0] else 200
    endpoint.reply = b"\x1b]0;title\x07"
    status, out, _ = command(json.dumps(events), "--retries", "0")
    assert status == 1
    assert r"Never accepted: evt_\x1b[2J\n[red]" in out
    assert r"failed: \x1b]0;title\x07" in out
    assert "\x1b" not in out


def test_a_reply_that_quotes_the_secret_is_masked(command, endpoint, events):
    endpoint.answer, endpoint.reply = lambda event: 500, f"bad signature for {endpoint.secret}".encode()
    _, out, _ = command(json.dumps(events), "--retries", "0")
    assert "bad signature for [masked:STRIPE_WEBHOOK_SECRET]" in out and endpoint.secret not in out


def test_nothing_is_sent_from_a_file_with_a_bad_line(command, endpoint, events):
    status, _, err = command(json.dumps(events[0]) + '\n{"\\u001b": 1}\n')
    assert (status, endpoint.paths) == (2, [])
    assert r'line 2 is not an event: it has no "type". Its keys are \x1b.' in err


def test_a_remote_target_is_refused_before_any_reading(command):
    status, _, err = command("", "--to", "http://192.0.2.1/hook")
    assert status == 2
    assert "--allow-remote" in err


def test_a_drop_that_matches_nothing_is_mentioned(command, events):
    status, _, err = command(json.dumps(events), "--drop", "evt_9")
    assert status == 0
    assert "matched no event" in err
