"""The 3-D Secure page of an intent that the app confirmed with a `return_url`."""

from urllib.parse import urlencode, urlsplit

from faultlab.twin import outside
from faultlab.twin.core import Twin
from faultlab.twin.pages import rendering
from faultlab.twin.pages.rendering import Form, Page


def show(twin: Twin, id: str, form: Form) -> Page:
    if rendering.find(twin, id, "payment_intent", "setup_intent")["status"] == "requires_action":
        return rendering.render("challenge.html")
    return rendering.notice("Authentication is over", "You can close this page.")


def submit(twin: Twin, id: str, form: Form) -> Page:
    intent = rendering.find(twin, id, "payment_intent", "setup_intent")
    home = urlsplit(((intent["next_action"] or {}).get("redirect_to_url") or {}).get("return_url", ""))
    outside.authenticate(twin, id, form.get("do") == "pass")
    added = urlencode({intent["object"]: id, f"{intent['object']}_client_secret": intent["client_secret"]})
    query = f"{home.query}&{added}" if home.query else added
    return rendering.redirect(home._replace(query=query).geturl()) or show(twin, id, form)
