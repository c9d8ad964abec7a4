"""Gives each trial a fresh app once one customer has harmed another, since trials would then spoil each other."""

from dataclasses import replace

from faultlab.engine.early_trials import EarlyRunner, care_for
from faultlab.engine.outcome import STORY, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.ruling_out import RuledOut
from faultlab.stories.own import story_of


class SeparatingRunner(EarlyRunner):
    async def _keep_customers_apart(self, stories: list[Outcome]) -> None:
        """A trial that went wrong only after it had ended is tried again, as a later one may have harmed it."""
        if self.pool.profile.harms_others or not any(map(_harms_another, stories)):
            return
        self.pool.profile = replace(self.pool.profile, harms_others=True)
        self._remark("One customer's step put another's facts wrong, so each trial gets a fresh app. That is slower.")
        victims = [it for it in self.log.unexamined() if it.late] + [it for it in self.log.of("support") if it.late]
        roles = {it.plan: self.log.roles[it.id] for it in victims}
        for victim in victims:
            self.log.remove(victim)
        self._ruled_out = RuledOut()
        for outcome in self.log.of("story", "support", "sweep"):
            self._notice(outcome)

        async def try_again(plan: Plan) -> None:
            await self._run(plan, roles[plan], care_for(plan) if plan.faults else STORY)

        await self.pool.each(roles, try_again)


def _harms_another(story: Outcome) -> bool:
    """Not in the manifest's own stories, whose customers may share an account."""
    if story.late or story_of(story.plan.steps):
        return False
    actors = {it.name: it.who for it in story.plan.steps}
    wrong = (it for it in story.verdict.breaches if it.fact and it.who in actors.values())
    return any(actors.get(it.step, it.who) != it.who for it in wrong)
