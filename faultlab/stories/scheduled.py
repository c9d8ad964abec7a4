"""The app's own scheduled jobs, which may run at any point of a purchase."""

from faultlab.stories.story import Story, steps

_FIX = "A scheduled job must ask Stripe, or look at the latest payment, before it expires or cancels anything."

STORIES = tuple(
    Story(name, steps("signup", opens, "cron", "pay", "cron"), _FIX, applies=lambda manifest: bool(manifest.cron))
    for name, opens in (("cron_during_purchase", "buy"), ("cron_during_subscribing", "subscribe"))
)
