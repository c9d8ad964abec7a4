"""The billing portal: its configurations, its sessions, and what a customer does there."""
