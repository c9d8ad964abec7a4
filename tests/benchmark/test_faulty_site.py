"""What a repair task's checks can do to a real app."""

from contextlib import closing
from uuid import uuid4

import pytest

from faultlab import manifest
from faultlab.benchmark.faulty_site import FaultySite
from faultlab.benchmark.grading import exported
from faultlab.testing.background import Background

SESSIONS = "POST /v1/checkout/*"


@pytest.fixture(scope="module")
def running():
    with exported("credit-packs", "no-dedupe") as folder, closing(Background()) as background:
        yield FaultySite(manifest.load(folder), background)


@pytest.fixture
def site(running):
    running.begin()
    return running


def sign_up(site):
    return site.json("POST", "/users", {"email": f"{uuid4().hex}@example.com"})["id"]


def order(site, user):
    return site.request("POST", f"/users/{user}/checkout", {"reference": "first"})


def credits(site, user):
    return site.json("GET", f"/users/{user}")["credits"]


def pay(site):
    order(site, user := sign_up(site))
    site.pay(site.made("checkout.session")[0]["id"])
    [completed] = [it for it in site.events() if it.type == "checkout.session.completed"]
    return user, completed


def test_events_that_are_taken_arrive_only_as_they_are_sent(site):
    user, completed = pay(site)
    site.idle()
    assert credits(site, user) == 0
    assert site.send(completed, completed) == [True, True]
    assert credits(site, user) == 200


@pytest.mark.parametrize(
    ("how", "status", "made"),
    [("error_before", 5, 0), ("error_after", 5, 1), ("crash_before", None, 0), ("crash_after", None, 1)],
)
def test_a_fault_at_a_call_strikes_before_or_after_it_takes_effect(site, how, status, made):
    user, fault = sign_up(site), site.fail(SESSIONS, how, times=9)
    page = order(site, user)
    assert (fault.struck, page.status and page.status // 100) == (True, status)
    assert len(site.listed("checkout/sessions")) == made
    assert credits(site, user) == 0


@pytest.mark.parametrize(("how", "kept"), [("error", 0), ("crash_before", 0), ("crash_after", 100)])
def test_a_fault_at_a_commit_loses_or_keeps_it(site, how, kept):
    user, completed = pay(site)
    fault = site.fail_commit(how)
    assert (site.send(completed), fault.struck) == ([False], True)
    assert credits(site, user) == kept


def test_a_held_reply_waits_for_the_end_of_the_block(site):
    user = sign_up(site)
    with site.hold(SESSIONS, reply=True) as held:
        asked = site.start(lambda: order(site, user))
        assert held.reached(30)
        assert (len(site.made("checkout.session")), asked.done_within(0.1)) == (1, False)
    assert asked.result().ok


def test_a_crash_kills_a_running_command_and_leaves_the_app(site):
    site.fail("GET *", "crash_after")
    ran = site.run(
        """.venv/bin/python -c 'import os, stripe; stripe.Price.list(api_key=os.environ["STRIPE_SECRET_KEY"])'"""
    )
    assert (ran.status, site.copy.running) == (-9, True)


def test_idle_waits_for_work_that_has_yet_to_show(site):
    work = "import os, time, stripe; t = time.time()\nwhile time.time() < t + 2: pass\n"
    work += 'stripe.Customer.create(api_key=os.environ["STRIPE_SECRET_KEY"])'
    running = site.start(lambda: site.run(f".venv/bin/python -c '{work}'"))
    assert not running.done_within(1)
    site.idle()
    made = len(site.made("customer"))
    assert (made, running.result().status) == (1, 0)


def test_time_passes_for_the_app_and_stripe_and_the_next_check_starts_afresh(site):
    order(site, sign_up(site))
    began = site.copy.now
    site.recovers(lambda: site.made("checkout.session")[0]["status"], "expired")
    assert site.copy.now - began >= 24 * 3600
    with pytest.raises(AssertionError, match="expected 2, and read 1"):
        site.recovers(lambda: len(site.made("checkout.session")), 2, hours=0)
    site.begin()
    assert (site.copy.now - began < 3600, site.listed("checkout/sessions")) == (True, [])
