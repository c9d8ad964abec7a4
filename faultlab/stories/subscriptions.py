"""Subscriptions."""

from faultlab.stories.story import Story, steps

LIVE = ("signup", "subscribe", "pay")

FOLLOW = (
    "On each customer.subscription.* and invoice.* event, fetch the subscription and store what Stripe "
    "says now. Read its fields where your API version puts them."
)
_CANCELS = f"{FOLLOW} A scheduled end shows in cancel_at, with or without cancel_at_period_end."
_DUNNING = f"{FOLLOW} The period advances before payment, so go by status and by paid invoices."


def _story(name: str, *actions: str, fix: str = FOLLOW, hard: bool = False) -> Story:
    return Story(name, steps(*actions), fix, hard)


STORIES = (
    _story("subscribe", *LIVE),
    _story("cancel_now", *LIVE, "cancel"),
    _story("cancel_later_then_now", *LIVE, "cancel:later", "cancel", fix=_CANCELS),
    _story("undo_cancel", *LIVE, "cancel:later", "resume", fix=_CANCELS),
    _story("change_plan", *LIVE, "change_plan"),
    _story("cancel_at_period_end", *LIVE, "cancel:later", "renew", "wait:weeks", fix=_CANCELS),
    _story("app_cancel", *LIVE, "ask:cancel", fix=_CANCELS),
    _story("app_resume", *LIVE, "cancel:later", "ask:resume", fix=_CANCELS),
    _story("app_change_plan", *LIVE, "ask:change_plan"),
    _story(
        "first_payment_fails",
        *("signup", "subscribe", "pay:declined", "pay"),
        fix="An incomplete subscription has not been paid for. Grant access by its status.",
    ),
    Story(
        "resubscribe",
        steps(*LIVE, "cancel", "subscribe", "pay"),
        fix="Work out access from all of the customer's subscriptions, not from the one in the event.",
        hard=True,
        buys_again=True,
    ),
    _story("trial_end", *LIVE, "end_trial"),
    _story(
        "renew",
        *(*LIVE, "remind", "renew", "wait:period"),
        fix=f"{FOLLOW} invoice.upcoming is a preview with no id, and is not a payment.",
    ),
    _story("failed_renewal", *LIVE, "renew:declined", "recover", fix=_DUNNING, hard=True),
    _story("dunning_ends", *LIVE, "renew:declined", "exhaust", fix=_DUNNING, hard=True),
    _story(
        "long_dunning",
        *(*LIVE, "renew:declined", "wait:retries"),
        fix="Stripe tries the card for two weeks. Keep access while it does, or say in `expect` that you do not.",
    ),
    _story(
        "customer_deleted",
        *(*LIVE, "delete_customer"),
        fix="Treat a deleted customer, and resource_missing, as a state. Fall back to the event's payload.",
    ),
    _story(
        "free_subscription",
        *("signup", "subscribe", "pay:free"),
        fix="A fully discounted invoice is paid with no charge and no PaymentIntent. Treat that as normal.",
    ),
    _story(
        "zero_decimal_subscription",
        *("signup", "subscribe:zero_decimal", "pay"),
        fix="Convert amounts with one table that follows Stripe's rules: JPY and others have no minor unit.",
    ),
)
