"""The customer asks the app for a refund, or to cancel, resume or change a plan."""

from faultlab.engine.actions.asking import answer, ask, give_up
from faultlab.engine.actions.payable import find_payable, return_path
from faultlab.engine.actions.payments import newest
from faultlab.engine.actions.purchases import finish, tell
from faultlab.engine.actions.subscriptions import live, next_price
from faultlab.engine.customer import Customer
from faultlab.engine.scene import Inapplicable, Scene
from faultlab.faults.stage import Visit
from faultlab.stories import Step
from faultlab.twin import outside
from graders.history import Noted

_WISHES = {"refund": "for a refund", "cancel": "to cancel", "resume": "to resume", "change_plan": "for another plan"}


async def request(scene: Scene, customer: Customer, step: Step) -> None:
    name, again = step.how, step.do == "ask_again"
    if name not in scene.lab.manifest.steps:
        raise Inapplicable
    if name == "refund":
        newest(scene, customer, "charge", "succeeded")
    else:
        live(scene, customer)
    tell(scene, customer, f"asks {_WISHES[name]}{' again' if again else ''}")
    attempt = await ask(scene, customer, name)
    if not attempt.ok and not again:
        if scene.calm and not attempt.page.worth_retrying:
            text = f"{answer(name, attempt)} with no fault, so it was not tested. Check steps.{name}."
            scene.record(Noted("blocked", text))
        raise give_up(scene, customer, name, attempt, may_refuse=True)
    if not attempt.ok or name == "refund":
        return
    portals = [id for id in attempt.handed if id in customer.objects["billing_portal.session"]]
    if portals:
        _use_portal(scene, customer, name, portals[-1])
    elif checkout := find_payable(scene, customer, name, attempt):
        customer.unpaid = checkout
        if checkout in customer.objects["checkout.session"]:
            outside.pay_checkout(scene.twin, checkout, "pm_card_visa", customer.email)
        else:
            outside.confirm(scene.twin, checkout, "pm_card_visa")
        finish(scene, customer)


def _use_portal(scene: Scene, customer: Customer, name: str, id: str) -> None:
    twin, subscription = scene.twin, live(scene, customer)
    portal = twin.get(id) or {}
    if not outside.finish_portal(twin, id):
        if name == "change_plan":
            outside.portal_change_plan(twin, subscription["id"], next_price(scene, subscription))
        else:
            (outside.portal_cancel if name == "cancel" else outside.portal_resume)(twin, subscription["id"])
    redirect = (((portal.get("flow") or {}).get("after_completion") or {}).get("redirect")) or portal
    if path := return_path({**redirect, "id": id}):
        scene.visit = Visit(scene.step, customer.who, path)
