"""One copy's MongoDB."""

from faultlab.app.services.database import Database


class Mongodb(Database):
    kind = "mongodb"
