"""A throw-away MySQL server, faulted through a proxy of its wire protocol."""
