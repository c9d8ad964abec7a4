import tomllib

from faultlab.manifest import TRUTH_NAMES, evaluate
from faultlab.scaffold.proposing import propose

EMAIL = {"email": "someone@example.com"}
NOTHING = dict.fromkeys(TRUTH_NAMES, 0) | {"status": "none", "plan": "none"}


def proposed(dumps, **truth):
    return tomllib.loads(propose(dumps, EMAIL, NOTHING | truth, "sqlite")).get("facts", {})


def user(**cells):
    return {"users": [{"id": 1, **EMAIL, **cells}]}


def test_a_balance_and_an_order_found_through_its_key():
    dumps = [
        user(credits=5),
        user(credits=5) | {"orders": [{"id": 7, "user_id": 1, "status": "open", "paid_at": None}]},
        user(credits=105) | {"orders": [{"id": 7, "user_id": 1, "status": "paid", "paid_at": 1}]},
    ]
    facts = proposed(dumps, payments=1)
    assert {name: fact["expect"] for name, fact in facts.items()} == {
        "credits": "5 + 100 * payments",
        "orders_status": "payments",
    }
    assert '"user_id" in (select id from "users" where "email" = :email)' in facts["orders_status"]["sql"]


def test_a_column_that_holds_stripes_status_follows_it_and_nothing_else_is_guessed():
    before, after = user(state="free", tier=None), user(state="trialing", tier="pro")
    facts = proposed([before, before, after | {"payments": [{"id": 1, "user_id": 1}]}], status="trialing")
    assert list(facts) == ["state"]
    values = [evaluate(facts["state"]["expect"], NOTHING | {"status": it}) for it in ("none", "active", "canceled")]
    assert values == ["free", "active", "canceled"]


def test_another_persons_rows_propose_nothing():
    assert proposed([user(), user(), user() | {"orders": [{"id": 1, "user_id": 2}]}], payments=1) == {}
