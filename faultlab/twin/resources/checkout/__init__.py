"""Checkout Sessions: the basket, the page's settings, and a customer paying on it."""
