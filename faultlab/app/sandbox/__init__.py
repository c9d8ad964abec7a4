"""Keeps the app from the user's files and servers: with namespaces where there are any, and else with guards."""
