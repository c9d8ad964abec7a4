from outage import after_one_run, wrong_after_one_run


def test_a_bill_that_was_charged_is_paid_with_no_new_charge(site):
    assert wrong_after_one_run(site, "owing") == {}
    # Customer 50 really owes, and their new card may be tried at once.
    assert {it["metadata"]["farm_bill"] for it in after_one_run(site)["new_charges"]} <= {"250"}
