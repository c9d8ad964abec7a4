"""How soon a search comes to each of the club's bugs: `python -m tests.search_lives [BUG ...]`.

The stories are played once for each bug. Then each seed draws lives, as `--search 60` does, until one fails.
"""

import asyncio
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import takewhile

from faultlab import manifest
from faultlab.engine.living import Lives
from faultlab.engine.options import Options
from faultlab.engine.planning.lives.model import plan_of
from faultlab.engine.run import _END_OF_LIVES, Run
from tests.support.apps import prepare_app

BUGS = ("stale-tier", "old-notice", "receipt-key")
SEEDS, SECONDS = range(10), 60


class EachSeed(Run):
    async def _search(self, stories):
        assert not any(it.failed for it in self.log.of("story", "support")), "a fixed story finds this bug"
        for seed in SEEDS:
            print(f"  seed {seed}: {await self._until_failure(seed)}", flush=True)

    async def _until_failure(self, seed):
        self.log.summary.settings = replace(self.log.summary.settings, seed=seed)
        play, by_date = partial(self._run, role="aside"), self.pool.profile.goes_by_date
        lives = Lives.after_stories(self.manifest, self.selection, self.log, play, waits=by_date)
        began, found = time.monotonic(), []

        async def live(numbered):
            outcome = await play(plan_of(numbered[1]))
            if outcome.failed and not lives.reach.doubt(outcome):
                found.append(f"life {numbered[0]}, after {time.monotonic() - began:.1f} s")

        def goes_on(_):
            return not found and time.monotonic() - began < _END_OF_LIVES * SECONDS

        await self.pool.each(takewhile(goes_on, enumerate(lives.drawers[0].lives(), 1)), live)
        return found[0] if found else "not found"


if __name__ == "__main__":
    for bug in sys.argv[1:] or BUGS:
        print(bug, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            folder, env = prepare_app("apps/club", scratch)
            app = manifest.load(folder, {"PATH": env["PATH"], "BUG": bug})
            asyncio.run(EachSeed(app, Options(("wrong_signature",), search=SECONDS)).execute())
