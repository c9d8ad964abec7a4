"""The account itself, its events and its webhook endpoints."""
