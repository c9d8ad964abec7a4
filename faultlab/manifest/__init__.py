"""The user's file, faultlab.toml, as checked and frozen models."""

from faultlab.manifest.expect import TRUTH_NAMES, evaluate
from faultlab.manifest.loading import FILE_NAME, load
from faultlab.manifest.models import STEP_NAMES, USUAL_PORTS, Fact, Manifest, StepRequest
from faultlab.manifest.picking import pick
from faultlab.manifest.placeholders import Unfilled, fill, fill_command, names_in
from faultlab.manifest.sql import split_binds

__all__ = [
    "FILE_NAME",
    "STEP_NAMES",
    "TRUTH_NAMES",
    "USUAL_PORTS",
    "Fact",
    "Manifest",
    "StepRequest",
    "Unfilled",
    "evaluate",
    "fill",
    "fill_command",
    "load",
    "names_in",
    "pick",
    "split_binds",
]
