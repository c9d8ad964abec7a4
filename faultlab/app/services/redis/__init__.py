"""A throw-away Redis server, faulted through a proxy of its wire protocol."""
