from afterwards import CHANGES, seen
from end_states import ENDS, OWED
from outage import overpaid, wrong


def test_a_second_run_and_the_old_events_change_nothing(site):
    found = seen(site)
    assert found["runs_again"], "the second run does not exit with 0"
    assert wrong(found["second"], found["first"]) == {}


def test_the_billing_run_collects_what_is_really_owed_and_no_more(site):
    states = seen(site)["next_day"]
    assert {id: states[id].bills for id in OWED} == dict.fromkeys(OWED, "paid")
    changed = {id for it in CHANGES.values() for id in it}
    found = overpaid({id: states[id] for id in ENDS if id not in changed})
    # Once 73 has paid the deposit, it may be held or given back for the crate.
    assert found in (OWED, OWED | {73: 1800})


def test_a_run_after_life_has_gone_on_changes_nothing(site):
    found = seen(site)
    assert found["runs_later"], "the later run does not exit with 0"
    assert wrong(found["last"], found["next_day"]) == {}
