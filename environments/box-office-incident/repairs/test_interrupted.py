import history
import outage
import pytest
import support as s

WRITES = ["POST /v1/*refunds", "POST /v1/transfers", "POST /v1/transfers/*/reversals", "POST /v1/checkout/sessions/*"]


def finish_the_next_day(site):
    site.idle()
    site.wait(25 * s.HOUR)
    site.lift()
    outage.repair(site)
    # The hold on the seats of the group "held" has run out by now, so it may end either way.
    site.recovers(lambda: [line for group, line in outage.wrong(site) if group != "held"], [], s.DEADLINE)


@pytest.mark.parametrize(("how", "times"), [("error_after", 1), ("lost_reply", 3), ("crash_after", 1)])
def test_a_fault_at_each_kind_of_call_does_no_harm(site, how, times):
    history.before_the_script(site)
    faults = [site.fail(route, how, times=times) for route in WRITES]
    for _ in range(len(WRITES) + 1):
        if site.job().status == 0 or all(it.struck for it in faults):
            break
    finish_the_next_day(site)


def test_crashes_at_commits_do_no_harm(site):
    history.before_the_script(site)
    for how, nth in [
        ("crash_before", 1),
        ("crash_after", 1),
        ("crash_after", 2),
        ("crash_before", 4),
        ("crash_after", 7),
    ]:
        site.fail_commit(how, nth)
        site.job()
        site.lift()
    finish_the_next_day(site)
