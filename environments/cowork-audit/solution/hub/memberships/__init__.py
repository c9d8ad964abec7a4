"""Monthly memberships, which are Stripe subscriptions."""
