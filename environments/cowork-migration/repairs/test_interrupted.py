import pytest
from support import DAY, HOUR, Member, quarter_hour, wait_until
from timeline import Timeline, billed_at, notices, was_told

FAULTS = [
    ("commit", "crash_before", 1),
    ("POST /v1/*", "crash_after", 1),
    ("POST /v1/*", "error_after", 2),
]


@pytest.mark.parametrize(("where", "how", "nth"), FAULTS)
def test_the_date_follows_the_one_notice_when_the_job_is_run_again_a_day_later(site, where, how, nth):
    weeks = Timeline(site)
    members = [Member(site, "team@dunlinaudio.example"), Member(site, "hello@brightloom.example")]
    members[1].change("flex")
    renewal = members[0].period_end()
    # A notice today is in time for that renewal, and one tomorrow is not.
    wait_until(site, renewal - 14 * DAY - 12 * HOUR)
    site.idle()
    if where == "commit":
        site.fail_commit(how, nth)
    else:
        site.fail(where, how, nth=nth)
    weeks.run_job()
    site.idle()
    for _ in quarter_hour(site):
        pass
    in_time = [notices(it) for it in members]
    site.wait(DAY)
    weeks.launch()
    weeks.live_until(renewal + (0 if all(in_time) else 31 * DAY) + 3 * HOUR)
    for member, first, told_early in zip(members, (15000, 30000), in_time, strict=True):
        expected = [first, 17000] if told_early else [first, 15000, 17000]
        assert member.invoiced()[: len(expected)] == expected
        assert was_told(member, billed_at(member, len(expected) - 1))
