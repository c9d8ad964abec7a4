"""What runs beside the app and holds its state. A new service is one folder here, and one entry in SERVICES."""

from faultlab.app.services.mail import Mail
from faultlab.app.services.mongodb.service import Mongodb
from faultlab.app.services.mysql.service import Mysql
from faultlab.app.services.outside.service import Outside
from faultlab.app.services.postgres.service import Postgres
from faultlab.app.services.redis.service import Redis
from faultlab.app.services.service import Service
from faultlab.app.services.sqlite.service import Sqlite

SERVICES: tuple[type[Service], ...] = (Mail, Outside, Sqlite, Postgres, Mysql, Mongodb, Redis)
"""They start in this order."""
