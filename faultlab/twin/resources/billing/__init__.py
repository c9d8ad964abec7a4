"""Subscriptions and invoices, and the meters and test clocks that drive them."""
