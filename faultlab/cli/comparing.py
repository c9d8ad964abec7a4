"""`faultlab agent report`."""

import os
from pathlib import Path

from faultlab.agents.report import cohorts, html, tables, terminal
from faultlab.errors import UsageError
from faultlab.masking import masker_here
from faultlab.report import files, forms
from faultlab.report.masked import masked
from faultlab.report.terminal import console


def compare(stored: list[Path], page: Path | None) -> None:
    comparison = masked(tables.compare(*cohorts.read(stored)), masker_here())
    if page is not None:
        if os.path.realpath(page) in map(os.path.realpath, stored):
            raise UsageError(f"--html {page}: that file holds the records. Choose another name.")
        forms.check("html", page)
    terminal.show(console(stderr=page is not None and files.descriptor_of(page) == 1), comparison)
    if page is not None:
        forms.write("html", page, html.render(comparison))
