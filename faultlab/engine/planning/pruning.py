"""Leaves out the sweep's entries that cannot matter, or that another stands for, until a trial shows otherwise."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set

from faultlab.engine.planning.entry import Entry


class Pruning:
    def __init__(self, ignored: frozenset[str] = frozenset(), *, by_site: bool = True) -> None:
        self.ignored = ignored
        """The event types that the app does nothing about."""
        self._by_site = by_site
        self.left_out: list[Entry] = []

    def keep(self, entries: Sequence[Entry]) -> list[Entry]:
        """Every fault keeps its best entry, so that no cell is lost."""
        best_of_kind: dict[Hashable, Entry] = {}
        at_site: dict[Hashable, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=self._promise):
            best_of_kind.setdefault((entry.fault.kind, entry.plan.flow, entry.harsh), entry)
            if not entry.likeness.unless_acted_on:
                at_site[_site(entry) if self._by_site else None].append(entry)
        kept = {*best_of_kind.values(), *at_site.pop(None, ())}
        for alike in at_site.values():
            if not any(it in kept and it.likeness.hidden == alike[0].likeness.hidden for it in alike):
                kept.add(alike[0])
        self.left_out += [it for it in entries if it not in kept]
        return [it for it in entries if it in kept]

    def take_back(self, acted_on: Set[str], troubled: Iterable[Entry], proved_nothing: Iterable[Entry]) -> list[Entry]:
        """Those about an event that the app has acted on after all, at a point where another fault did not pass, or
        at the site of a trial that cannot stand for them."""
        points, sites = set(map(_point, troubled)) - {None}, set(map(_site, proved_nothing)) - {None}
        back = {
            it
            for it in self.left_out
            if it.likeness.unless_acted_on & acted_on or _point(it) in points or _site(it) in sites
        }
        return self.restore(back)

    def restore(self, back: Set[Entry]) -> list[Entry]:
        taken = [it for it in self.left_out if it in back]
        self.left_out = [it for it in self.left_out if it not in back]
        return taken

    def _promise(self, entry: Entry) -> tuple[int, ...]:
        idle, covered = bool(entry.likeness.unless_acted_on), bool(_moves_all_events(entry) and entry.return_page)
        return idle, entry.fault.on in self.ignored, covered, entry.likeness.hidden, entry.rank


def _moves_all_events(entry: Entry) -> bool:
    """What the return page then adds, the same story shows with each step's events late."""
    return entry.fault.needs_every_event and not entry.fault.step


def _site(entry: Entry) -> Hashable:
    # The return page can only hide what an error or a crash did. With any other fault it may be half of the cause.
    with_page = not (entry.fault.disrupts or _moves_all_events(entry)) and entry.return_page
    site, helpers = entry.likeness.site, tuple(it.kind for it in entry.plan.causes[1:])
    return site and (site, helpers, entry.plan.flow, entry.own_story, entry.harsh, bool(with_page))


def _point(entry: Entry) -> Hashable:
    return entry.likeness.point and (entry.likeness.point, entry.plan.flow, entry.return_page)
