"""One copy's Redis."""

from faultlab.app.services.database import Database


class Redis(Database):
    kind = "redis"
