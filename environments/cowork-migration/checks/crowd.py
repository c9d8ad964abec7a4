"""Many members who join together and live through the same weeks, each with a story of their own.

A story is a step, or a list of steps, for each named moment. A step that costs or gives money besides the whole months
returns that amount.
"""

from calendar import monthrange
from datetime import UTC, datetime

from support import DAY, Member, now, soon
from timeline import Timeline, notices, shown, was_told

from faultlab.twin import outside
from faultlab.twin.errors import StripeError

FOR_GOOD, ONCE = {"duration": "forever"}, {"duration": "once"}


class Case:
    def __init__(self, why, plan, months, credits, told, *, ended=False, **story):
        """`months` are the dollars of each whole month, after discounts. `told` is the renewal in the notice."""
        self.why, self.plan, self.credits, self.told, self.ended, self.story = why, plan, credits, told, ended, story
        self.months = [round(it * 100) for it in months]


class Crowd:
    def __init__(self, site, cases):
        self.site, self.weeks, self.wrong = site, Timeline(site), {}
        self.members = {case: Member(site) for case in cases}
        self.extra = dict.fromkeys(cases, 0)
        for case, member in self.members.items():
            member.pay(member.checkout(case.plan))
        soon(site, lambda: [it.membership()["plan"] for it in self.members.values()], [it.plan for it in cases])

    def renewal(self, nth):
        return max(renewal(it, nth) for it in self.members.values())

    def act(self, moment):
        """Delivers nothing."""

        def act(case, member):
            steps = case.story.get(moment, [])
            for step in steps if isinstance(steps, list) else [steps]:
                self.extra[case] += step(member) or 0

        self.each(moment, act)

    def live(self, moment, until):
        """With the system up, before and after."""
        self.weeks.live_until(until)
        self.act(moment)
        self.weeks.settle()

    def each(self, moment, look):
        """One member's trouble does not hide another's."""
        for case, member in self.members.items():
            try:
                if case not in self.wrong:
                    look(case, member)
            except (AssertionError, StripeError) as error:
                self.wrong[case] = f"{case.why} At {moment}: {error}"

    def judge_cost(self, moment, months=None):
        """Of the first so many months, however it was collected."""

        def judge(case, member):
            due, found = sum(case.months[:months]) + self.extra[case], cost(member)
            assert abs(found - due) <= 5, f"it has cost {found}, and not {round(due)}"

        self.each(moment, judge)

    def judge(self, **unheard):
        """After a step at a moment in `unheard`, the invoice of that moment's renewal may be for another amount."""

        def judge(case, member):
            billed = months_billed(member)
            for moment, nth in unheard.items():
                if moment in case.story and nth < min(len(billed), len(case.months)):
                    billed[nth] = case.months[nth]
            same("the months cost", billed, case.months)
            same("it has ended:", member.status() == "canceled", case.ended)
            if case.credits is not None:
                same("the credits are", member.credits(), case.credits)
            same("the notices number", notices(member), int(bool(case.told)))
            assert not case.told or was_told(member, renewal(member, case.told)), "the notice names another day"

        self.each("the end", judge)
        self.judge_cost("the end")
        assert not self.wrong, "\n".join([f"{len(self.wrong)} of {len(self.members)} are wrong", *self.wrong.values()])


def same(what, found, expected):
    assert found == expected, f"{what} {found}, and not {expected}"


def renewal(member, nth):
    [subscription] = member.site.listed("subscriptions", customer=member.customer, status="all")
    start = datetime.fromtimestamp(subscription["start_date"], UTC)
    year, month = divmod(start.year * 12 + start.month - 1 + nth, 12)
    day = min(start.day, monthrange(year, month + 1)[1])
    return int(start.replace(year=year, month=month + 1, day=day).timestamp())


def months_billed(member):
    invoices = member.site.listed("invoices", customer=member.customer)[::-1]
    return [
        line["amount"] - sum(it["amount"] for it in line["discount_amounts"])
        for invoice in invoices
        for line in invoice["lines"]["data"]
        if invoice["status"] != "void" and (line["parent"]["subscription_item_details"] or {}).get("proration") is False
    ]


def cost(member):
    """What the member has paid, and what they still owe or are owed."""
    site, customer = member.site, member.customer
    paid = sum(it["amount"] - it["amount_refunded"] for it in member.charges())
    owed = sum(it["amount_remaining"] for it in site.listed("invoices", customer=customer, status="open"))
    waiting = sum(it["amount"] for it in site.listed("invoiceitems", customer=customer, pending=True))
    return paid + owed + waiting + site.stripe("GET", f"/v1/customers/{customer}")["balance"]


def _rest_of_month(member, dollars):
    item = member.subscription()["items"]["data"][0]
    start, end = item["current_period_start"], item["current_period_end"]
    return dollars * 100 * (end - now(member.site)) / (end - start)


def chooses(plan, *, more=0):
    """`more` is by how many dollars a month a move up exceeds what was paid."""

    def step(member):
        member.change(plan)
        return _rest_of_month(member, more)

    return step


def is_refused(plan, status):
    return lambda member: same(
        f"choosing {plan} answers", member.request("POST", "/membership/plan", {"plan": plan}).status, status
    )


def cancels(member):
    same("cancels is", member.json("POST", "/membership/cancel")["cancels"], True)


def resumes(member):
    same("cancels is", member.json("POST", "/membership/resume")["cancels"], False)


def card_fails(member):
    member.declining()


def pays_up(member):
    member.declining(False)
    for invoice in member.site.listed("invoices", customer=member.customer, status="open"):
        member.site.stripe("POST", f"/v1/invoices/{invoice['id']}/pay")


def shows(plan, dollars, next_plan=None):
    return lambda member: same("it shows", shown(member), (plan, dollars * 100, next_plan))


def shows_its_end(member):
    same("cancels is", member.membership()["cancels"], True)


def founder(member):
    member.staff("PATCH", body={"founding": True})


def no_founder(member):
    member.staff("PATCH", body={"founding": False})


def put_on(price, proration="none", *, more=0):
    def step(member):
        member.set_price(f"price_{price}", proration)
        return _rest_of_month(member, more)

    return step


def for_months(months):
    return {"duration": "repeating", "duration_in_months": months}


def discount(duration, *, percent=None, dollars=None, on_item=False, coupon_deleted=False):
    """Besides those that the membership has."""

    def step(member):
        off = {"percent_off": percent} if percent else {"amount_off": dollars * 100, "currency": "usd"}
        coupon = member.site.stripe("POST", "/v1/coupons", duration | off)["id"]
        subscription = member.subscription()
        holder = subscription["items"]["data"][0] if on_item else subscription
        discounts = [*({"discount": it} for it in holder["discounts"]), {"coupon": coupon}]
        if on_item:
            member.in_dashboard(items=[{"id": holder["id"], "discounts": discounts}], proration_behavior="none")
        else:
            member.in_dashboard(discounts=discounts)
        if coupon_deleted:
            member.site.stripe("DELETE", f"/v1/coupons/{coupon}")

    return step


def no_discount(member):
    member.site.stripe("DELETE", f"/v1/subscriptions/{member.subscription()['id']}/discount")


def account_credit(dollars):
    def step(member):
        credit = {"amount": -dollars * 100, "currency": "usd"}
        member.site.stripe("POST", f"/v1/customers/{member.customer}/balance_transactions", credit)
        return credit["amount"]

    return step


def ends(nth, *, days=0, at=0):
    """Staff set the end some days after that renewal, or before it. Those days are worth `at` dollars a month."""

    def step(member):
        day = renewal(member, nth)
        member.in_dashboard(cancel_at=day + days * DAY)
        return at * 100 * days * DAY / abs(renewal(member, nth + (1 if days > 0 else -1)) - day)

    return step


def ended_at_once(member):
    member.site.stripe("DELETE", f"/v1/subscriptions/{member.subscription()['id']}")


def staff_cancel(member):
    member.site.act(outside.portal_cancel, member.subscription()["id"])


def staff_resume(member):
    member.site.act(outside.portal_resume, member.subscription()["id"])
