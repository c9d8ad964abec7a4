"""Plans that are run to learn about the app, and never scored."""

from collections.abc import Mapping, Sequence, Set

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.faults.browser.no_return import NoReturn
from faultlab.faults.deliveries.lost_webhook import LostWebhook
from faultlab.stories import plainest, steps
from graders import evidence
from graders.history import Observed, entries


def without_events(stories: Sequence[Outcome]) -> Plan | None:
    """For an app that works out of sight after events. One that polls Stripe does the same with no event at all."""
    histories = [it.history for it in stories]
    if evidence.types_with_later_work(histories) & evidence.worked_on(histories):
        return None
    for story in stories:
        for step in sorted(
            evidence.steps_with_later_work(story.history) & evidence.steps_that_change_facts(story.history)
        ):
            return story.plan.until(step).having(LostWebhook(step), NoReturn())
    return None


def a_year_later(story: Plan) -> Plan:
    """A subscription that is left alone while the app's clock moves. Facts that go by the date then change."""
    return Plan((*plainest(story.flow).steps, *steps("wait:alone")))


def may_end_with_a_purchase(plan: Plan, stories: Mapping[Plan, Outcome], acted_on: Set[str]) -> bool:
    """A repeat may leave the customer unable to buy, which only another purchase shows."""
    fault = plan.faults[0]
    if not (fault.repeats and len(plan.faults) == 1 and plan.flow.has_customers) or plan.jumps:
        return False
    story = stories[plan.having()]
    last = [seen for seen in entries(story.history, Observed) if seen.who == "a"][-1]
    return not last.truth["subscriptions"] and evidence.could_matter(story.history, fault.channel, fault.on, acted_on)
