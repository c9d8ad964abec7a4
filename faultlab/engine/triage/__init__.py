"""Failures in, findings out: shrink, confirm, name and describe."""
