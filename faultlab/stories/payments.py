"""One-time payments."""

from faultlab.stories.naming import facts_naming, has_step
from faultlab.stories.story import Story, steps

PAID = ("signup", "buy", "pay")

_ONLY_WHEN_PAID = (
    "Fulfil only when the payment has succeeded. Keep a pending state, and handle both "
    "checkout.session.async_payment_succeeded and async_payment_failed."
)
_DEBITS = "The checkout allows bank debits, or leaves the choice of payment methods to the Dashboard."
_NARROW_KEYS = (
    "Use one idempotency key and one record per attempt, not per user or product, and take a new key "
    "after a definite failure."
)
BY_ACCOUNT = "Find the account by client_reference_id, metadata or the stored session, never by the address typed."
FOR_THE_ACCOUNT = "What is bought belongs to the account that opened the checkout, whoever pays."

STORIES = (
    Story("pay", steps(*PAID)),
    Story(
        "abandon",
        steps("signup", "buy", "abandon"),
        "Grant nothing until Stripe says that the payment succeeded, and release the order when it expires.",
    ),
    Story(
        "decline_then_pay",
        steps("signup", "buy", "pay:declined", "pay"),
        f"A declined payment can still succeed. {_NARROW_KEYS}",
        axis="idempotence",
    ),
    Story(
        "three_d_secure",
        steps("signup", "buy", "pay:challenged", "authenticate"),
        "Check the PaymentIntent's status: a 200 with requires_action is not yet a payment.",
    ),
    Story("delayed_success", steps("signup", "buy", "pay:delayed", "clear"), _ONLY_WHEN_PAID, True, assumes=_DEBITS),
    Story("delayed_failure", steps("signup", "buy", "pay:delayed", "bounce"), _ONLY_WHEN_PAID, True, assumes=_DEBITS),
    Story("two_purchases", steps(*PAID, "buy", "pay"), _NARROW_KEYS, axis="idempotence", buys_again=True),
    Story(
        "two_customers",
        steps("signup", "b.signup", "buy", "b.buy", "pay", "b.pay"),
        "Find the order by the id that you stored or put in metadata, never by amount or recency.",
    ),
    Story(
        "older_checkout",
        # The first purchase shows that the app sells more than once, and that its facts add up across orders.
        steps(*PAID, "buy", "buy", "go_back", "pay"),
        "A checkout can be paid for as long as it is open. Expire or cancel it when its order is replaced, "
        "and fulfil or refund a payment that comes all the same.",
    ),
    Story(
        "free_order",
        steps("signup", "buy", "pay:free"),
        "A free order completes with no_payment_required and no PaymentIntent. Treat that as normal.",
    ),
    Story(
        "partial_coupon",
        steps("signup", "buy", "pay:discounted"),
        "With a promotion code, amount_total is less than the price. Check the price or amount_subtotal instead.",
        swept=False,
    ),
    Story(
        "order_edited",
        steps("signup", "buy", "pay:more"),
        "With adjustable_quantity the order can change on the Checkout page. Fulfil from the session's line items.",
        applies=lambda manifest: bool(facts_naming(manifest, "amount_paid")),
        swept=False,
    ),
    Story(
        "other_address",
        steps("signup", "buy", "pay:other_address"),
        BY_ACCOUNT,
        assumes=FOR_THE_ACCOUNT,
        applies=has_step("signup"),
        swept=False,
    ),
    Story(
        "zero_decimal",
        steps("signup", "buy:zero_decimal", "pay"),
        "Convert amounts with one table that follows Stripe's rules: JPY and others have no minor unit.",
    ),
    Story(
        "three_decimal",
        steps("signup", "buy:three_decimal", "pay"),
        "Convert amounts with one table that follows Stripe's rules: KWD and others are counted in thousandths.",
    ),
    Story(
        "padded_decimal",
        steps("signup", "buy:padded_decimal", "pay"),
        "Convert amounts by Stripe's rules, not ISO's: ISK and UGX have no minor unit, but come multiplied by 100.",
    ),
)
