"""`database = "postgres"`: a throw-away server, faulted through a proxy of its wire protocol."""
