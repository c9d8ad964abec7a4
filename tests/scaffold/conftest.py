import textwrap
from types import SimpleNamespace

import pytest

from faultlab.manifest import load
from faultlab.scaffold import write_manifest


@pytest.fixture
def init(tmp_path):
    """Lays out a project from text in which `--- path` starts each file, and drafts its manifest."""

    def init(layout):
        for part in textwrap.dedent(layout).split("\n--- ")[1:]:
            name, _, text = part.partition("\n")
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        said = write_manifest(tmp_path)
        manifest = load(tmp_path)
        steps = {
            name: [request.model_dump(by_alias=True, exclude_defaults=True) for request in requests]
            for name, requests in manifest.steps.items()
        }
        return SimpleNamespace(
            said=said,
            text=manifest.path.read_text(),
            app=manifest.app,
            env=manifest.app.env,
            prices=manifest.prices,
            hook=manifest.webhook and manifest.webhook.path,
            steps=steps,
            cron={name: (it.run, it.every) for name, it in manifest.cron.items()},
        )

    return init
