from outage import begin, ends_right
from support import DAY, HOUR

REFUND = "POST /v1/*refunds"


def run_and_wait_a_day(site):
    site.job()
    site.idle()
    site.lift()
    site.wait(DAY + HOUR)


def test_each_refund_is_made_once_though_the_script_never_hears_of_it(site):
    begin(site)
    site.fail(REFUND, "crash_after", nth=2)
    run_and_wait_a_day(site)
    # A script that stops at its first fault meets each kind in some run, and one that carries on meets both in one.
    for kinds in [("error_after", "lost_reply"), ("lost_reply", "error_after")] * 2:
        # Six calls outlast a client's own retries, which share one key.
        faults = [site.fail(REFUND, how, nth=1 + 6 * turn, times=6) for turn, how in enumerate(kinds * 8)]
        run_and_wait_a_day(site)
        if not faults[0].struck:
            break
    ends_right(site)


def test_a_refund_that_stripe_failed_to_make_is_made_the_next_day(site):
    begin(site)
    site.fail(REFUND, "error_before", times=1000, nth=2)
    run_and_wait_a_day(site)
    ends_right(site)
