"""One copy's MySQL."""

from faultlab.app.services.database import SqlDatabase


class Mysql(SqlDatabase):
    kind = "mysql"
