"""Stands in for the HTTP services, other than Stripe, that the app calls."""
