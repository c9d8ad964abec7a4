"""The long checks. `make soak` runs them all; `python -m tests.soak PATTERN...` runs those that match.

Each result is kept in .cache/soak.jsonl, so an interrupted soak resumes. Delete that file to start again.
A solution that does not pass leaves its report in a folder beside it, since a rare false alarm may not come again.
"""

import asyncio
import fnmatch
import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from faultlab import environments, manifest
from faultlab.benchmark import grading
from faultlab.benchmark.measuring import SEARCH_SECONDS, complaints
from faultlab.engine import Run, replay
from faultlab.engine.options import Options
from faultlab.engine.triage.confirming import is_confirmed
from faultlab.faults import FAULTS
from faultlab.report import store
from tests.support.apps import prepare_app, swept_environments
from tests.support.cluster import cluster, kill_when_busy
from tests.support.installs import ROOT
from tests.support.running import run as run_command
from tests.support.searching import WEBHOOK_FAULTS, RunWithoutLives

RESULTS = ROOT / ".cache/soak.jsonl"
# Each check already uses every core, so this also puts them all under CPU load.
SIDE_BY_SIDE = 3
RUNS = 20
SHOP_RUNS = 10
SHOPS = ("redis_shop", "mysql_shop", "mongo_shop")
SEEDS = 10
REPLAYS = 20
# A restart costs as much as several trials, and a rare false alarm shows only in very many.
WITH_NO_RESTART = tuple(kind for kind, fault in FAULTS.items() if not (fault.restarts or fault.spoils))
# A plain duplicate, a race under the write lock, a held reply and a crash.
REPLAYED = [
    ("credit-packs", "no-dedupe", "duplicate"),
    ("credit-packs", "check-then-act", "simultaneous"),
    ("saas-subscriptions", "refetch-without-lock", "stale_reply"),
    ("credit-packs", "queued-in-memory", "crash_after_reply"),
]
# Each fails several cells, so that its scores could differ.
COMPARED = [("credit-packs", "no-dedupe"), ("saas-subscriptions", "payload-trusted")]


@contextmanager
def exported(name, variant="solution"):
    with grading.exported(name, variant) as folder:
        yield manifest.load(folder)


def judge(app, kind=Run, **options):
    run = kind(app, Options(**options), lambda event: None)
    asyncio.run(run.execute())
    return run.report()


def summary(report):
    return {"trials": report.trials, "said": [*complaints(report), *report.warnings]}


def solution_passes(name, **options):
    with exported(name) as app:
        report = judge(app, **options)
    if report.verdict == "pass":
        return True, summary(report)
    folder = tempfile.mkdtemp(prefix=f"{name}-", dir=RESULTS.parent)
    store.save(report, Path(folder), {})
    return False, summary(report) | {"report": folder}


def shop_passes(name):
    with tempfile.TemporaryDirectory() as folder:
        ran = run_command(prepare_app(f"apps/{name}", folder))
    return ran.status == 0, {"trials": ran.report["trials"], "said": ran.output[-2000:] * bool(ran.status)}


class SeedBySeed(Run):
    """One sweep, which is the same on every run, and then a separate search from it with each seed."""

    async def _search(self, stories):
        summary = self.log.summary
        self.missed, self.found = not summary.cases, {}
        swept = dict(self.log.roles), dict(self.log._outcomes), dict(self.log._by_plan)
        for seed in range(SEEDS):
            self.options = replace(self.options, seed=seed, until_first=True)
            await super()._search(stories)
            found = (case for case in summary.cases.values() if is_confirmed(case, self.log))
            self.found[seed] = {
                "plans": summary.searched,
                "faults": [len(self.log[it.smallest].plan.causes) for it in found],
            }
            self.log.roles, self.log._outcomes, self.log._by_plan = map(dict, swept)
            summary.searched = 0
            summary.cases.clear()


def only_search_finds(name, variant):
    with exported(name, variant) as app:
        run = SeedBySeed(app, Options(search=60), lambda event: None)
        asyncio.run(run.execute())
    pairs = sum(seed["faults"] == [2] for seed in run.found.values())
    return run.missed and pairs >= SEEDS - 1, summary(run.report()) | {"seeds": run.found}


def replays(name, variant, fault):
    with exported(name, variant) as app:
        report = judge(app, only=(fault,), until_first=True)
        store.save(report, app.folder / "out", {})
        _, plan = store.load_finding(Path(report.findings[0].replay))
        failed = sum(asyncio.run(replay(app, plan)).finding is not None for _ in range(REPLAYS))
    return failed >= REPLAYS - 1, summary(report) | {"failed": failed, "of": REPLAYS}


def agrees(name, variant):
    """Whole sweeps on one job, on four, and on a cluster that loses a worker."""
    with exported(name, variant) as app, tempfile.TemporaryDirectory() as folder:
        reports = [judge(app, jobs=1), judge(app, jobs=4)]
        with cluster(Path(folder)) as (address, [_, lost, _]):
            kill_when_busy(lost, lost)
            reports.append(judge(app, jobs=1, scheduler=address))
            on_cluster = lost.poll() == -9 and not any("not on the scheduler" in it for it in reports[-1].notes)
    cells = [{(cell.name, cell.status) for cell in it.cells} for it in reports]
    differing = [sorted(it - set.intersection(*cells)) for it in cells]
    shown = {"scores": [it.scores for it in reports], "findings": [[f.id for f in it.findings] for it in reports]}
    return on_cluster and not any(differing), shown | {"cells": len(cells[0]), "differing": differing}


def pruning_agrees(name, variant):
    """The default sweep and the exhaustive one give the same verdict, and fail the same axes."""
    exercise = environments.variants(name)[variant].exercise
    with grading.exported(name, variant) as folder:
        reports = [grading.sweep(name, folder, Options(exhaustive=it), exercise) for it in (False, True)]
    failed = [sorted({cell.axis for cell in it.cells if cell.status == "fail"}) for it in reports]
    shown = {"axes": failed, "findings": [[f.id for f in it.findings] for it in reports]}
    return reports[0].verdict == reports[1].verdict and failed[0] == failed[1], shown


def is_caught(name, variant, *, exhaustive):
    """By the default sweep in its own order, or by the exhaustive one from the likely fault on."""
    bug = environments.variants(name)[variant]
    options = Options(search=SEARCH_SECONDS * bug.search, jobs=1, until_first=True, exhaustive=exhaustive)
    with grading.exported(name, variant) as folder:
        report = grading.sweep(name, folder, replace(options, first=bug.fault if exhaustive else None), bug.exercise)
    found = any(it.tier == "core" for it in report.findings)
    return found and report.scores["build"] == 1, {"said": complaints(report)}


def checks():
    for name in swept_environments():
        for bug, variant in environments.variants(name).items():
            yield f"caught/{name}/{bug}", partial(is_caught, name, bug, exhaustive=False)
            yield f"exhaustive/{name}/{bug}", partial(is_caught, name, bug, exhaustive=True)
            yield f"pruned/{name}/{bug}", partial(pruning_agrees, name, bug)
            if variant.search:
                yield f"seeds/{name}/{bug}", partial(only_search_finds, name, bug)
        yield f"every-point/{name}", partial(solution_passes, name, exhaustive=True)
    for name, bug, fault in REPLAYED:
        yield f"replay/{name}/{bug}", partial(replays, name, bug, fault)
    for name, bug in COMPARED:
        yield f"agree/{name}/{bug}", partial(agrees, name, bug)
    for number in range(SHOP_RUNS):
        for name in SHOPS:
            yield f"shop/{name}/{number}", partial(shop_passes, name)
    for seed in range(SEEDS):
        for name in swept_environments():
            yield f"search/{name}/{seed}", partial(solution_passes, name, search=300, seed=seed)
            many = partial(solution_passes, name, kind=RunWithoutLives, search=900, seed=seed)
            yield f"warm/{name}/{seed}", partial(many, only=WITH_NO_RESTART)
            yield f"events/{name}/{seed}", partial(many, only=(*WEBHOOK_FAULTS, "simultaneous", "burst", "no_return"))
    for number in range(RUNS):
        for name in environments.names():
            yield f"solution/{name}/{number}", partial(solution_passes, name)


def results():
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    return {result["check"]: result for result in map(json.loads, lines)}


def perform(name):
    began = time.monotonic()
    passed, details = dict(checks())[name]()
    line = json.dumps({"check": name, "passed": passed, "seconds": round(time.monotonic() - began), **details})
    with RESULTS.open("a") as file:
        print(line, file=file)
    print(line, flush=True)


def main(patterns):
    RESULTS.parent.mkdir(exist_ok=True)
    chosen = list(dict.fromkeys(name for it in patterns for name, _ in checks() if fnmatch.fnmatch(name, it)))
    with ProcessPoolExecutor(SIDE_BY_SIDE, max_tasks_per_child=1) as workers:
        list(workers.map(perform, [name for name in chosen if not results().get(name, {}).get("passed")]))
    failed = [name for name in chosen if not results()[name]["passed"]]
    trials = sum(results()[name].get("trials", 0) for name in chosen)
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed, of {trials} counted trials", *failed, sep="\n")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["*"]))
