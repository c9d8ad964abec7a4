"""Less usual turns in a subscription's life. They test the app's logic, so most take no faults."""

from collections.abc import Callable

from faultlab.manifest import Manifest
from faultlab.stories.naming import (
    DISPUTES,
    REFUNDS,
    facts_naming,
    has_step,
    judges_invoices,
    sees_all_subscriptions,
    speaks_of,
)
from faultlab.stories.payments import BY_ACCOUNT, FOR_THE_ACCOUNT
from faultlab.stories.story import Story, steps
from faultlab.stories.subscriptions import FOLLOW, LIVE

_AGAIN = ("subscribe:again", "pay")
_UNPAID = (*LIVE, "renew:declined", "exhaust:unpaid")

_ONE_AT_A_TIME = (
    "Before a new checkout, look for a subscription that is active, trialing or past_due. Refuse, send the "
    "customer to the portal, or cancel the old one."
)
_FOR_NOTHING = "If a second subscription does bring the customer something, add a fact that shows it."
_NO_CARD = f"{FOLLOW} With no card, a trial ends in past_due, paused or canceled, and its invoice has no charge."
_BY_INVOICE = "A subscription's charge belongs to an invoice and has no order. Find the customer through it."


def _story(
    name: str,
    *actions: str,
    fix: str = FOLLOW,
    assumes: str = "",
    needs: Callable[[Manifest], bool] = lambda manifest: bool(manifest.facts),
    swept: bool = False,
) -> Story:
    return Story(name, steps(*actions), fix, assumes=assumes, applies=needs, swept=swept)


def _again(name: str, *before: str) -> Story:
    return _story(name, *before, *_AGAIN, fix=_ONE_AT_A_TIME, assumes=_FOR_NOTHING, needs=sees_all_subscriptions)


STORIES = (
    _again("subscribe_while_live", *LIVE),
    _again("subscribe_in_dunning", *LIVE, "renew:declined"),
    _story("dunning_ends_unpaid", *_UNPAID, fix=f"{FOLLOW} An unpaid subscription is never deleted."),
    _story("subscribe_after_unpaid", *_UNPAID, *_AGAIN, needs=sees_all_subscriptions),
    _story("card_updated", *LIVE, "renew:declined", "update_card"),
    _story(
        "declined_upgrade",
        *(*LIVE, "renew", "ask_declined:change_plan"),
        fix="Store the plan that Stripe's subscription has, not the one asked for. A pending_update is not yet paid.",
        needs=has_step("change_plan"),
    ),
    _story(
        "upgrade_invoiced",
        *(*LIVE, "renew", "change_plan:invoiced"),
        fix="A proration's invoice is paid too. Begin a period only for a billing_reason of subscription_create or "
        "subscription_cycle.",
        needs=speaks_of("periods_paid"),
    ),
    _story("later_downgrade", *LIVE, "change_plan", "renew", "downgrade", "renew", needs=speaks_of("plan")),
    _story(
        "seat_change",
        *LIVE,
        "change_seats",
        "change_seats:fewer",
        needs=lambda it: bool(facts_naming(it, "quantity")),
        swept=True,
    ),
    _story(
        "second_trial",
        *(*LIVE, "end_trial", "cancel", "subscribe", "pay"),
        fix="Offer a trial only to a customer who has had none. Cancelled subscriptions are listed with status=all.",
        needs=speaks_of("trials"),
    ),
    _story("trial_without_card", "signup", "subscribe", "end_trial", fix=_NO_CARD),
    _story("trial_card_removed", *LIVE, "remove_card", "end_trial", fix=_NO_CARD),
    _story(
        "pause_and_resume",
        *(*LIVE, "pause", "unpause"),
        fix=f"{FOLLOW} Pausing collection and resuming it change pause_collection, and not the status.",
    ),
    _story(
        "several_renewals",
        *(*LIVE, "renew", "renew", "renew"),
        fix="Key each period's grant by its invoice, not by the subscription, and take dates from Stripe.",
    ),
    _story(
        "other_address_subscription",
        *("signup", "subscribe", "pay:other_address"),
        fix=BY_ACCOUNT,
        assumes=FOR_THE_ACCOUNT,
        needs=has_step("signup"),
    ),
    _story(
        "discounted_subscription",
        *("signup", "subscribe", "pay:discounted"),
        fix="Tell the plan by its price's id, not by the amount paid.",
    ),
    _story("invoice_refunded", *LIVE, "renew", "refund", fix=_BY_INVOICE, needs=judges_invoices(*REFUNDS)),
    _story(
        "invoice_disputed",
        *(*LIVE, "renew", "dispute", "close_dispute:won"),
        fix=_BY_INVOICE,
        needs=judges_invoices(*DISPUTES),
    ),
    _story(
        "two_subscribers",
        *(*LIVE, "b.signup", "b.subscribe", "b.pay", "b.cancel"),
        fix="Find the account by the Stripe customer or subscription in the event, and change no other.",
    ),
)
