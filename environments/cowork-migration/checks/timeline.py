"""The weeks around the launch.

Those who join on day 0 renew between days 28 and 31, too soon after a launch on day 21. Those who join on day 20 renew
between days 48 and 51, which is late enough.
"""

from datetime import UTC, datetime

from support import DAY, Member, now, wait_until

NOTICE = "Your membership price changes on"
LONGEST_OUTAGE = 7 * DAY - 3600


class Timeline:
    def __init__(self, site):
        site.reset()
        self.site, self.start = site, now(site)

    def member(self, plan, code=None, **flags):
        member = Member(self.site)
        if flags:
            member.staff("PATCH", body=flags)
        member.join(plan, code)
        return member

    def run_job(self):
        # Moving the clock gives the next check a fresh app, with the old list.
        self.site.wait(1)
        return self.site.run(".venv/bin/python -m hub change-prices")

    def launch(self):
        assert (output := self.run_job()).status == 0, output
        self.settle()

    def settle(self):
        """The second round is for work that the app puts off a little."""
        self.site.idle()
        self.site.wait(15 * 60)
        self.site.idle()

    def skip_to(self, day):
        """Before the launch, when nothing needs the app to be up."""
        wait_until(self.site, self.start + day * DAY)
        self.site.idle()

    def live_to(self, day):
        self.live_until(self.start + day * DAY)

    def live_until(self, moment):
        """The app comes up as seldom as the rules allow."""
        while (left := moment - now(self.site)) > 0:
            self.site.wait(min(left, LONGEST_OUTAGE))
            self.site.deliver()
            for name in ("hourly", "catch_up"):
                assert (output := self.site.cron(name)).status == 0, output
            self.settle()


def notices(member):
    return member.site.mailed(member.email, NOTICE)


def was_told(member, moment):
    """Whether the one notice names that day."""
    day = datetime.fromtimestamp(moment, UTC).date()
    return notices(member) == member.site.mailed(member.email, f"{NOTICE} {day}") == 1


def billed_at(member, nth):
    """When the period of the member's nth invoice began. The first is 0."""
    invoices = member.site.listed("invoices", customer=member.customer)[::-1]
    return invoices[nth]["lines"]["data"][-1]["period"]["start"]


def shown(member):
    membership = member.membership()
    return membership["plan"], membership["amount"], membership["next_plan"]
