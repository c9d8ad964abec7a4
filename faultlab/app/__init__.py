"""Runs an unmodified app: a list of processes and a list of services, in one sandbox."""

from faultlab.app.app import App
from faultlab.app.errors import AppError, DatabaseError
from faultlab.app.processes.log import Log
from faultlab.app.processes.process import Output
from faultlab.app.sandbox.connector import Connector
from faultlab.app.sandbox.containers.image import Image, build_image
from faultlab.app.sandbox.links.link import Toxic
from faultlab.app.services.database import Action, Kind, Moment
from faultlab.app.services.outside.service import OutsideCall
from faultlab.app.services.outside.unknown import describe_unknown
from faultlab.app.snapshot import Snapshot

__all__ = [
    "Action",
    "App",
    "AppError",
    "Connector",
    "DatabaseError",
    "Image",
    "Kind",
    "Log",
    "Moment",
    "Output",
    "OutsideCall",
    "Snapshot",
    "Toxic",
    "build_image",
    "describe_unknown",
]
