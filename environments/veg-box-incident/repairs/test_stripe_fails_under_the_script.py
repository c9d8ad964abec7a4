import pytest
from outage import ends_right
from support import DAY, HOUR

REFUND = "POST /v1/*refunds"


@pytest.mark.parametrize("how", ["error_after", "lost_reply", "crash_after"])
def test_each_refund_is_made_once_though_the_script_never_hears_of_it(site, how):
    site.reset()
    for _ in range(15):
        # Enough to outlast a client's own retries, which share one key.
        fault = site.fail(REFUND, how, times=1 if how == "crash_after" else 4)
        site.job()
        site.idle()
        site.lift()
        if not fault.struck:
            break
        site.wait(DAY + HOUR)
    ends_right(site)


def test_a_refund_that_stripe_failed_to_make_is_made_the_next_day(site):
    site.reset()
    site.fail(REFUND, "error_before", times=1000, nth=2)
    site.job()
    site.idle()
    site.lift()
    site.wait(DAY + HOUR)
    ends_right(site)
