"""Scheduled jobs. They leave whatever calls Stripe or sends mail to the worker."""
