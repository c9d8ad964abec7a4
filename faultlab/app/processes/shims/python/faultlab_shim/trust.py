"""Adds the run's authority to any roots that the app loads, such as certifi's or its database provider's."""

from __future__ import annotations

import functools

from . import SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch(module: Any) -> None:
    load = module.SSLContext.load_verify_locations

    @functools.wraps(load)
    def load_verify_locations(self: Any, *arguments: Any, **options: Any) -> None:
        load(self, *arguments, **options)
        load(self, SETTINGS["ROOTS"])

    module.SSLContext.load_verify_locations = load_verify_locations
