"""Stripe sometimes announces one fact in two events with different ids."""

from dataclasses import replace

from faultlab.twin.core import Event, Twin


def reissue(twin: Twin, event_id: str) -> Event:
    world = twin.world
    event = replace(world.events[world.event_positions[event_id]], id=world.new_id("evt"))
    world.events.append(event)
    world.index_events()
    return event
