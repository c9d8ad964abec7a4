"""Customers, with their balances, tax ids and sessions."""
