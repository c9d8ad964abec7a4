"""The system is up, and the usual date is the first renewal. Each reason begins with its rules in PRICE-CHANGE.md."""

from crowd import (
    FOR_GOOD,
    Case,
    Crowd,
    cancels,
    discount,
    ends,
    founder,
    is_refused,
    no_founder,
    put_on,
    resumes,
    shows,
    shows_its_end,
    staff_resume,
)
from support import DAY, HOUR

CASES = [
    Case(
        "12: it moves, and ends as planned.",
        "flex",
        [150, 170],
        4 + 5,
        1,
        ended=True,
        noticed=ends(2),
        meanwhile=[shows_its_end, is_refused("desk", 409)],
        eve=shows("flex", 150),
    ),
    Case(
        "12: its last days are at the new price.", "flex", [150], None, 1, ended=True, noticed=ends(1, days=15, at=170)
    ),
    Case("12: the end is set after the move.", "flex", [150, 170], 4 + 5, 1, ended=True, after=ends(2)),
    Case(
        "5: set to end at the launch, it gets no notice and does not move.",
        "flex",
        [150, 150],
        4 + 4,
        None,
        ended=True,
        before=ends(2),
    ),
    Case(
        "5, 6: the notice follows resuming.", "flex", [150, 150, 170], 4 + 4 + 5, 2, before=ends(2), meanwhile=resumes
    ),
    Case("12: resumed before the date.", "flex", [150, 170, 170], 4 + 5 + 5, 1, noticed=ends(2), eve=resumes),
    Case(
        "12: resumed after it.", "flex", [150, 170, 170], 4 + 5 + 5, 1, noticed=ends(2), after=[shows_its_end, resumes]
    ),
    Case("12: the member cancels sooner.", "flex", [150], 4, 1, ended=True, noticed=ends(2), meanwhile=cancels),
    Case(
        "12: staff put the end off past the date.",
        "flex",
        [150, 170],
        4 + 5,
        1,
        ended=True,
        noticed=cancels,
        eve=ends(2),
    ),
    Case(
        "11, 12: a founder does not move, and still ends.",
        "flex",
        [150, 150],
        4 + 4,
        1,
        ended=True,
        noticed=ends(2),
        eve=founder,
    ),
    Case(
        "11, 12: cleared again, it moves and ends.",
        "flex",
        [150, 170],
        4 + 5,
        1,
        ended=True,
        noticed=[founder, ends(2)],
        eve=no_founder,
    ),
    Case(
        "9, 12: a discount reaches its last month.",
        "desk",
        [300, 264],
        10 + 12,
        1,
        ended=True,
        noticed=ends(2),
        meanwhile=discount(FOR_GOOD, percent=20),
    ),
    Case(
        "8, 12: so does another plan.",
        "flex",
        [150, 590],
        4 + 25,
        1,
        ended=True,
        noticed=ends(2),
        meanwhile=put_on("studio"),
    ),
    Case(
        "8, 12: cut short, it ends at the old price.", "flex", [150], 4, 1, ended=True, noticed=ends(1, days=-3, at=150)
    ),
    Case(
        "8, 12: the days that the member gets back are at the old price.",
        "flex",
        [150, 170, 170],
        4 + 5 + 5,
        1,
        noticed=ends(1, days=-3),
        meanwhile=resumes,
    ),
    Case(
        "8, 12: so are those that staff give back.",
        "flex",
        [150, 170, 170],
        4 + 5 + 5,
        1,
        noticed=ends(1, days=-3),
        meanwhile=staff_resume,
    ),
]


def test_a_membership_that_staff_set_to_end_is_billed_like_any_other_until_then(site):
    crowd = Crowd(site, CASES)
    weeks = crowd.weeks
    crowd.act("before")
    weeks.skip_to(13)
    weeks.launch()
    crowd.act("noticed")
    weeks.settle()
    date = crowd.renewal(1)
    crowd.live("meanwhile", weeks.start + 20 * DAY)
    crowd.live("eve", date - 2 * HOUR)
    crowd.live("after", date + 5 * DAY)
    weeks.live_until(crowd.renewal(2) + 3 * HOUR)
    crowd.judge()
