import tomllib

import pytest

from faultlab.manifest.models import Fact
from faultlab.scaffold.proposing import propose

EMAIL = "ada@example.com"
BEFORE = {"users": [{"_id": "1", "email": EMAIL}, {"_id": "2"}]}
AFTER = {"users": [{"_id": "1", "email": EMAIL, "credits": 100}, {"_id": "2"}], "orders": [{"_id": "3", "to": EMAIL}]}
SOURCES = {
    "mysql": {
        "credits": {"sql": "select `credits` from `users` where `email` = :email"},
        "orders": {"sql": "select count(*) from `orders` where `to` = :email"},
    },
    "mongodb": {
        "credits": {"mongodb": "users", "find": {"email": "{email}"}, "pick": '[0]."credits"'},
        "orders": {"mongodb": "orders", "find": {"to": "{email}"}, "pick": "length(@)"},
    },
    "redis": {},
}


@pytest.mark.parametrize("kind", SOURCES)
def test_facts_are_proposed_in_the_databases_own_terms(kind):
    text = propose([BEFORE, BEFORE, AFTER], {"email": EMAIL}, {"status": "none", "payments": 1}, kind)
    rules = {"credits": {"default": 0, "expect": "100 * payments"}, "orders": {"expect": "payments"}}
    facts = tomllib.loads(text).get("facts", {})
    assert facts == {name: source | rules[name] for name, source in SOURCES[kind].items()}
    assert all(Fact(**it) for it in facts.values())
    assert "users.credits: None -> 100" in text
