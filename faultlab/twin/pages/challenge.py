"""The 3-D Secure page of an intent that the app confirmed with a `return_url`."""

from faultlab.twin import outside
from faultlab.twin.core import Twin
from faultlab.twin.pages import rendering
from faultlab.twin.pages.rendering import Form, Page
from faultlab.twin.payable import url_after_challenge


def show(twin: Twin, id: str, form: Form) -> Page:
    if rendering.find(twin, id, "payment_intent", "setup_intent")["status"] == "requires_action":
        return rendering.render("challenge.html")
    return rendering.notice("Authentication is over", "You can close this page.")


def submit(twin: Twin, id: str, form: Form) -> Page:
    intent = rendering.find(twin, id, "payment_intent", "setup_intent")
    home = url_after_challenge(intent)
    outside.authenticate(twin, id, form.get("do") == "pass")
    return rendering.redirect(home or "") or show(twin, id, form)
