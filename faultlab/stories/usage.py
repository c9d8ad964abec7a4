"""Work that is paid for by the unit."""

from faultlab.stories.story import Story, steps

_FIX = (
    "Give each unit of work one identifier, from the request, and send it with the meter event. "
    "Report the unit and record the work together, or neither."
)

STORIES = tuple(
    Story(name, steps("signup", opens, "pay", "use", "use"), _FIX, True, applies=lambda it: "use" in it.steps)
    for name, opens in (("metered_use", "subscribe"), ("prepaid_use", "buy"))
)
