import pytest
from outage import ends_right
from support import DAY, HOUR


@pytest.mark.parametrize("how", ["error", "crash_after"])
def test_everyone_ends_right_after_runs_that_stop_at_a_commit(site, how):
    site.reset()
    for nth in (1, 2, 3, 5, 8, 13, 21, 34):
        fault = site.fail_commit(how, nth=nth)
        site.job()
        site.idle()
        site.lift()
        if not fault.struck:
            break
    site.wait(DAY + HOUR)
    ends_right(site)
