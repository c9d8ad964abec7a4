"""Faults on real TCP, on three links: app to Stripe, Stripe to app, and app to each database server.

They differ only in the toxic, so they share a file. Each spoils what comes back along the link.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from faultlab import waits
from faultlab.app import Action, Toxic
from faultlab.faults.api.lost_reply import LostReply
from faultlab.faults.api.rate_limit import RateLimit
from faultlab.faults.controls import Call, Do, Proceed, Send, TrialControls
from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.faults.deliveries.late import sent_again
from faultlab.faults.fault import Candidate, Fault, at_event
from faultlab.faults.points import Place, StoryPoints
from faultlab.faults.services.write_fails import WriteFails
from faultlab.twin.wire import Reply
from graders.evidence import Channel
from graders.history import Wrote

_WHERE = {"stripe": "the call {on}", "webhook": "the delivery of {on}"}


@dataclass(frozen=True)
class OnLink(Fault):
    link: str = "stripe"

    axis = "recovery"
    disrupts = True
    toxic: ClassVar[Toxic]
    most = 4
    stays_in_step = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        points = {
            "stripe": [((call.step, call.route, call.nth), place) for call, place in story.calls()],
            "webhook": [((s.step, s.type, s.nth), place) for s, place in story.events() if story.caused_work(s)],
        }
        for wrote, place in story.moments("write"):
            points.setdefault(wrote.link, []).append(((wrote.step, wrote.table, wrote.nth), place))
        for link, found in points.items():
            harsh = link == "stripe" and cls.toxic.kind == "cut" and story.can.cut_hangs_sdk
            for point, place in found if link in story.can.links else ():
                # These take real time, so like points are merged whatever the step.
                yield Candidate(cls(*point, link), replace(place, alike=(link, point[1])), harsh=harsh)

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        return self.kind, self.link, self.on.startswith("POST ")

    def arm(self, trial: TrialControls) -> None:
        link = trial.app.sandbox.links[self.link]
        point = (self.step, self.on, self.nth)

        async def spoil() -> None:
            # Stripe's reply is cut inside its body. The others are short, so they are cut at once.
            short = self.toxic.kind == "cut" and self.link != "stripe"
            await link.add(replace(self.toxic, amount=8) if short else self.toxic)
            trial.strike(self, self.describe(), abrupt=self.link not in _WHERE)

        async def at_call(call: Call, proceed: Proceed) -> Reply | None:
            reply = await proceed()
            if (call.step, call.route, call.nth) == point:
                await spoil()
                trial.end_within(waits.HUNG_LINK if self.toxic.kind == "hang" else waits.BAD_LINK, link.lift)
            return reply

        async def at_write(wrote: Wrote) -> Action:
            if wrote.moment == "write" and (wrote.step, wrote.table, wrote.nth) == point:
                await spoil()
                trial.end_within(waits.BAD_LINK, link.lift)
            return Action.PROCEED

        async def deliver(send: Send) -> None:
            await spoil()
            await trial.play(send, timeout=waits.BAD_LINK if self.toxic.kind == "hang" else None)
            await link.lift()

        if self.link == "stripe":
            trial.hooks.call.append(at_call)
        elif self.link != "webhook":
            trial.hooks.moment.append(at_write)
        else:
            at_event(self, trial, lambda send: [Do(partial(deliver, send))])

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        point = (self.step, self.on, self.nth)
        if self.link == "stripe":
            yield RateLimit(*point)
            yield from (kind(*point, True) for kind in (RateLimit, LostReply))
        else:
            yield WriteFails(*point) if self.link != "webhook" else Duplicate(*point)
        if (self.link, self.toxic.kind) == ("webhook", "down"):
            yield from sent_again(story, self.step, self.on)
        if self.toxic.kind != "reset":
            yield Reset(*point, self.link)

    @property
    def outlasts_retries(self) -> bool:
        return self.link != "webhook" and self.toxic.kind in ("reset", "cut", "down")

    @property
    def channel(self) -> Channel:
        return "events" if self.link == "webhook" else "any"

    def describe(self) -> str:
        return f"{self.title} at {_WHERE.get(self.link, 'a write to {on}').format(on=self.on)}"


class Reset(OnLink):
    kind = "network_reset"
    title = "A reset connection"
    toxic = Toxic("reset")


class Hang(OnLink):
    kind = "network_hang"
    title = "A hung connection"
    toxic = Toxic("hang")


class CutOff(OnLink):
    kind = "network_cut"
    title = "A reply that is cut off"
    toxic = Toxic("cut", 400)


class Down(OnLink):
    kind = "network_down"
    title = "The link going down"
    toxic = Toxic("down")


class Latency(OnLink):
    kind = "network_latency"
    title = "A slow link"
    toxic = Toxic("latency", 100)


class Bandwidth(OnLink):
    kind = "network_bandwidth"
    title = "A narrow link"
    toxic = Toxic("bandwidth", 20)


class Slice(OnLink):
    kind = "network_slice"
    title = "A reply in small pieces"
    toxic = Toxic("slice", 32)
