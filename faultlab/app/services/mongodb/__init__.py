"""A throw-away MongoDB server, faulted through a proxy of its wire protocol."""
