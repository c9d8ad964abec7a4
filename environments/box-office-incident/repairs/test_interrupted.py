import history
import outage
import pytest
import support as s

WRITES = ["POST /v1/*refunds", "POST /v1/transfers", "POST /v1/transfers/*/reversals", "POST /v1/checkout/sessions/*"]
COMMITS = [("crash_before", 1), ("crash_after", 1), ("crash_after", 4), ("crash_before", 12), ("crash_after", 30)]


def finish_the_next_day(site):
    site.idle()
    site.wait(25 * s.HOUR)
    site.lift()
    outage.repair(site)
    # The hold on the seats of the group "held" has run out by now, so it may end either way.
    site.recovers(lambda: [line for group, line in outage.wrong(site) if group != "held"], [], s.DEADLINE)


@pytest.mark.parametrize("how", ["error_after", "crash_after"])
def test_a_fault_at_each_kind_of_call_does_no_harm(site, how):
    history.before_the_script(site)
    faults = [site.fail(route, how) for route in WRITES]
    for _ in range(len(WRITES) + 1):
        if site.job().status == 0 or all(it.struck for it in faults):
            break
    finish_the_next_day(site)


def test_lost_replies_and_crashes_at_commits_do_no_harm(site):
    history.before_the_script(site)
    for route in WRITES:
        site.fail(route, "lost_reply", times=3, nth=2)
    for how, nth in COMMITS:
        crash = site.fail_commit(how, nth)
        site.job()
        crash.times = 0
    finish_the_next_day(site)
