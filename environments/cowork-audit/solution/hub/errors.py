"""Requests that are turned down. The web app answers each with its status."""


class Refused(Exception):
    status = 400


class NotSignedIn(Refused):
    status = 401


class PaymentNeeded(Refused):
    status = 402


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class Conflict(Refused):
    status = 409
