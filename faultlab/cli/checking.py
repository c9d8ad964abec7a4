"""`faultlab env check`."""

import multiprocessing
import signal
import textwrap
import traceback
from collections.abc import Iterator
from functools import partial

from faultlab import environments
from faultlab.benchmark.installing import require_extra
from faultlab.benchmark.journal import Journal
from faultlab.benchmark.measuring import Match, Measured, measure
from faultlab.cli.reporting import INTERRUPTED
from faultlab.engine.options import cores
from faultlab.environments import SOLUTION, STARTER
from faultlab.errors import UsageError
from faultlab.masking import masker_here
from faultlab.report.words import plural, printable

_UNDECLARED: dict[Match, str] = {"same axis": "Otherwise, on the declared axis", "other axis": "On another axis"}


def check(names: list[str], only: list[str], jobs: int | None, *, again: bool) -> int:
    apps = _chosen(names, only)
    require_extra()
    journal = Journal({name for name, _ in apps})
    for app in apps if again else ():
        journal.forget(*app)
    kept = [] if again else [found for app in apps if (found := journal.recall(*app))]
    for measured in kept:
        _show(measured, " [kept]")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    done, passed = list(kept), {(it.environment, it.variant) for it in kept}
    try:
        for measured in _measure_all([app for app in apps if app not in passed], jobs or 2 * cores()):
            measured.detail = masker_here()(measured.detail)
            journal.keep(measured)
            _show(measured)
            done.append(measured)
    except KeyboardInterrupt:
        print(f"Interrupted after {len(done)} of {len(apps)}. The same command resumes{', without --again' * again}.")
        return INTERRUPTED
    print(f"\n{_summary(done)}")
    if kept:
        print(f"{len(kept)} of these were kept from an earlier run on the same files. --again repeats them.")
    if journal.outdated:
        print("faultlab or an environment changed during the run, so these results may be of different code.")
    return 0 if all(it.passed for it in done) else 1


def _chosen(names: list[str], only: list[str]) -> list[tuple[str, str]]:
    apps = [
        (name, variant)
        for name in dict.fromkeys(names or environments.names())
        for variant in (SOLUTION, STARTER, *environments.variants(name))
    ]
    for variant in set(only) - {variant for _, variant in apps}:
        raise UsageError(f"--variant {variant}: there is none so named. `faultlab env list --json` shows them.")
    return [app for app in apps if not only or app[1] in only]


def _measure_all(apps: list[tuple[str, str]], jobs: int) -> Iterator[Measured]:
    if not apps:
        return
    workers = min(jobs, len(apps))
    with multiprocessing.get_context("spawn").Pool(workers, _stop_only_when_told) as pool:
        started = multiprocessing.active_children()
        results = pool.imap_unordered(partial(_measure, jobs=max(1, jobs // workers)), apps)
        # A pool replaces a worker that is killed, and then waits for its result for ever.
        while all(worker.is_alive() for worker in started):
            try:
                yield results.next(timeout=1)
            except multiprocessing.TimeoutError:
                continue
            except StopIteration:
                # Else a worker that is already exiting would get SIGTERM, and print a traceback.
                pool.close()
                pool.join()
                return
        raise UsageError("A worker was killed, perhaps for want of memory. What has passed is kept. Try fewer --jobs.")


def _stop_only_when_told() -> None:
    """Ctrl-C is the parent's to handle. Its SIGTERM then unwinds a worker, which removes its folders."""
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, _exit)


def _exit(*_: object) -> None:
    # When the whole group is signalled, the parent's comes second, and must not cut the unwinding short.
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise SystemExit


def _measure(app: tuple[str, str], jobs: int) -> Measured:
    try:
        return measure(*app, jobs)
    except UsageError as error:
        why = str(error)
    except Exception:
        # A bug that one app meets must not cost the others their turn.
        why = f"faultlab failed\n{traceback.format_exc().rstrip()}"
    return Measured(environment=app[0], variant=app[1], passed=False, detail=f"could not be checked: {why}")


def _show(measured: Measured, mark: str = "") -> None:
    first, _, rest = printable(measured.detail).partition("\n")
    verdict = "ok  " if measured.passed else "FAIL"
    print(f"{verdict} {measured.environment}/{measured.variant} ({measured.seconds:.0f} s){mark}: {first}", flush=True)
    if rest:
        print(textwrap.indent(rest, "     "), flush=True)


def _summary(done: list[Measured]) -> str:
    starters, solutions = ([it for it in done if it.variant == name] for name in (STARTER, SOLUTION))
    bugs = [it for it in done if it.variant not in (STARTER, SOLUTION)]
    kinds = {kind for it in bugs if it.passed for kind in environments.variants(it.environment)[it.variant].kinds}
    parts = [
        ("Starters that leave the task undone", starters, ""),
        ("Solutions that pass", solutions, f", in {sum(it.trials for it in solutions):,} trials"),
        ("Variants caught", bugs, f", covering {plural(len(kinds), 'bug kind')}"),
    ]
    lines = [f"{what}: {sum(it.passed for it in of)} of {len(of)}{more}" for what, of, more in parts if of]
    if bugs:
        lines.append(f"  As declared: {sum(it.match == 'declared' for it in bugs)}")
    for match, what in _UNDECLARED.items():
        if these := [it for it in bugs if it.match == match]:
            lines.append(f"  {what}: {_named(these)}")
    if failed := [it for it in done if not it.passed]:
        lines.append(f"Failed: {_named(failed)}")
    return "\n".join(lines)


def _named(apps: list[Measured]) -> str:
    return f"{len(apps)} ({', '.join(sorted(f'{it.environment}/{it.variant}' for it in apps))})"
