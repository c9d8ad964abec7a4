"""Stripe takes no writes over the date, and then fails while the renewals are put right.

Each reason begins with its rules in PRICE-CHANGE.md.
"""

from crowd import Case, Crowd, chooses, discount, for_months, founder, no_founder, put_on
from support import DAY, HOUR, wait_until

CASES = [
    Case("11, 18: named a founder in time.", "flex", [150, 150, 150], 4 * 3, 1, eve=founder),
    Case(
        "11, 14, 18: named in time, with a move down waiting.",
        "desk",
        [300, 150, 150],
        10 + 4 + 4,
        1,
        before=chooses("flex"),
        eve=founder,
    ),
    Case("11, 18: cleared in time.", "flex", [150, 170, 170], 4 + 5 + 5, 1, noticed=founder, eve=no_founder),
    Case("8, 18: it owes the difference once.", "flex", [150, 590, 590], 4 + 25 + 25, 1, eve=put_on("studio")),
    Case(
        "9, 18: it is owed the difference once.",
        "desk",
        [300, 165, 330],
        10 + 12 + 12,
        1,
        eve=discount(for_months(1), percent=50),
    ),
]


def test_a_renewal_is_put_right_once_though_stripe_fails_for_days(site):
    crowd = Crowd(site, CASES)
    weeks = crowd.weeks
    crowd.act("before")
    weeks.skip_to(13)
    weeks.launch()
    crowd.act("noticed")
    weeks.settle()
    date = crowd.renewal(1)
    weeks.live_until(date - 2 * HOUR)
    site.fail("POST /v1/*", "error_before", times=10**6)
    crowd.act("eve")
    # An app may answer staff with a 5xx while Stripe is down, and then owes them nothing.
    for case in [it for it, what in crowd.wrong.items() if "At eve: PATCH" in what and "answers 5" in what]:
        del crowd.wrong[case], crowd.members[case]
    site.idle()
    wait_until(site, date + 3 * HOUR)
    site.lift()
    site.fail("POST /v1/customers/*", "error_after", times=10**6)
    weeks.settle()
    # Stripe forgets an idempotency key after a day.
    site.wait(2 * DAY)
    site.lift()
    site.fail("POST /v1/subscriptions/*", "crash_after")
    weeks.settle()
    site.catch_up(hours=24)
    crowd.judge_cost("the next day", months=2)
    weeks.live_until(crowd.renewal(2) + 3 * HOUR)
    crowd.judge(eve=1)
