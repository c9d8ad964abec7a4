from outage import begin, ends_right
from support import DAY, HOUR


def test_everyone_ends_right_after_runs_that_stop_at_a_commit(site):
    begin(site)
    # The crashes come first, as a script may carry on after an error and leave nothing to strike.
    for how, points in (("crash_after", (1, 2, 5, 13)), ("error", (1, 3, 8)), ("crash_after", (34, 89))):
        for nth in points:
            site.fail_commit(how, nth=nth)
            site.job()
            site.idle()
            site.lift()
    site.wait(DAY + HOUR)
    ends_right(site)
