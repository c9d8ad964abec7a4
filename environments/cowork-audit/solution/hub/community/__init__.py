"""Gatherings, notices and the directory of members."""
