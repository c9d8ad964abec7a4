"""Accounts, and the room credits that they hold."""
