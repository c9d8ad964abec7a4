"""Runs the timed shop, with changes to its manifest."""

from tests.support.running import edited_app, run

ACCESS = (
    '[facts.access]\nget = "/access"\nheaders = { X-Token = "{token}" }\npick = "@"\nexpect = "subscriptions > 0"\n'
)
SUBSCRIPTIONS = (
    ('buy = { post = "/checkout/{user}/payment" }', 'subscribe = { post = "/checkout/{user}/subscription" }'),
    ('expect = "payments"\n', f'expect = "invoices_paid"\n{ACCESS}'),
)
LOGIN = ("[steps]\n", '[steps]\nlogin = { post = "/login/{user}", save = { token = "token" } }\n')


def setting(line):
    return "[app]\n", f"[app]\n{line}\n"


def table(text):
    return "[webhook]", f"{text}\n[webhook]"


def judge(folder, traits, *only, edits=(), flags=(), variables=None):
    app = edited_app("apps/timed_shop", folder, *edits)
    app[1].update(variables or {})
    ran = run(app, "--jobs", 2, "--env", f"TRAITS={traits}", *flags, only=only)
    ran.app = app
    return ran
