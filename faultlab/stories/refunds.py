"""Money that goes back: refunds and disputes."""

from faultlab.stories.naming import DISPUTES, speaks_of
from faultlab.stories.payments import PAID
from faultlab.stories.story import Story, steps

_BY_REFUND = (
    "Keep one ledger row per refund id, or apply the rise in amount_refunded under a lock. "
    "charge.refunded also fires for partial refunds, and amount_refunded is a running total."
)
_BY_DISPUTE = "Track each dispute by its id and status, and derive the order's state from all of them."

STORIES = (
    Story("full_refund", steps(*PAID, "refund"), _BY_REFUND),
    Story("partial_refunds", steps(*PAID, "refund_part", "refund_part"), _BY_REFUND, True),
    Story(
        "app_refund",
        steps(*PAID, "ask:refund", "ask_again:refund"),
        "Give the refund a stable idempotency key, and let the request and its webhook write the same row.",
        axis="idempotence",
    ),
    Story(
        "failed_refund",
        steps(*PAID, "refund", "fail_refund"),
        "A refund can succeed and later fail. Track each refund's status, and reverse its entry on refund.failed.",
        True,
    ),
    Story("dispute_won", steps(*PAID, "dispute", "close_dispute:won"), _BY_DISPUTE, True),
    Story("dispute_lost", steps(*PAID, "dispute", "close_dispute:lost"), _BY_DISPUTE, True),
    Story(
        "dispute_after_refund",
        steps(*PAID, "refund_part", "dispute:the_rest", "close_dispute:won"),
        f"{_BY_DISPUTE} A dispute may be for less than the payment, and winning it does not undo a refund.",
        applies=speaks_of(*DISPUTES),
        swept=False,
    ),
    Story(
        "other_customers_refund",
        steps(*PAID, "b.signup", "b.buy", "b.pay", "b.refund"),
        "Find the order by the id of its payment, and change only that order's customer.",
        swept=False,
    ),
)
