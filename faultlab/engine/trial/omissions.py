"""What an abridged trial leaves out, since the stories have shown that nothing comes of it."""

from collections.abc import Iterable

from faultlab.engine.plan import Plan
from faultlab.engine.trial.state import TrialState
from faultlab.faults.controls import Send
from faultlab.faults.fault import Fault


class Omissions:
    def __init__(self, state: TrialState, plan: Plan) -> None:
        self._state = state
        self._faults = [it for it in plan.faults if not it.uncovers]
        self._needless = state.profile.needless - {it.on for it in plan.faults}

    def sends(self, send: Send) -> bool:
        return self._is_whole or bool(send.note) or send.type not in self._needless

    @property
    def looks(self) -> bool:
        """Whether the facts are read after this step."""
        state = self._state
        # A fact about the whole app is counted from its first reading.
        if not state.is_abridged or any(it.about == "app" for it in state.manifest.facts.values()):
            return True
        return any(it.kind.pays for it in state.done) or bool(state.promise) or self._has_reached(self._faults)

    @property
    def watches_writes(self) -> bool:
        may_show_work = self._state.hooks.moment or self._state.profile.ignored - self._needless
        return self._is_whole or (bool(may_show_work) and self._has_reached(self._faults))

    @property
    def _is_whole(self) -> bool:
        """From a fault on that may leave work for an event which otherwise has none."""
        stirring = (it for it in self._faults if it.disrupts or it.needs_every_event or (it.races and not it.repeats))
        return not self._state.is_abridged or self._has_reached(stirring)

    def _has_reached(self, faults: Iterable[Fault]) -> bool:
        reached = {"", self._state.step, *(it.name for it in self._state.done)}
        return any(it.step in reached for it in faults)
