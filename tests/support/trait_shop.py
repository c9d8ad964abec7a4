"""Runs the trait shop, with changes to its manifest."""

from tests.support.running import edited_app, run

DATABASE = 'database = "sqlite:///{data_dir}/shop.db"\n'
BUY = 'buy = { post = "/checkout/{user}/payment" }'
PACKS = '[facts.packs]\nget = "/packs/{user}"\npick = "@"\nexpect = "payments - full_refunds"\n'
DIRECT = (BUY, 'buy = { post = "/charge/{user}/{purchase}/{payment_method}" }')
SUBSCRIPTIONS = (
    (BUY, 'subscribe = { post = "/checkout/{user}/subscription" }'),
    (PACKS, '[facts.access]\nget = "/access/{user}"\npick = "@"\nexpect = "subscriptions > 0"\n'),
)


def judge(folder, traits, *only, edits=(), late=0, accept=()):
    accepted = "".join(f'"{id}" = "known"\n' for id in accept)
    app = edited_app("apps/trait_shop", folder, *edits, ("[webhook]", f"[checks.accept]\n{accepted}[webhook]"))
    ran = run(app, "--jobs", 2, "--env", f"TRAITS={traits}", "--env", f"SECONDS_LATE={late}", only=only)
    ran.app = app
    return ran


def cells(ran):
    return {cell["name"]: cell["status"] for cell in ran.report["cells"]}
