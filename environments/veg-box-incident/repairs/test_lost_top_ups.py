from outage import after_one_run, wrong_after_one_run


def test_top_ups_that_were_paid_are_credited(site):
    assert wrong_after_one_run(site, "top_ups") == {}
    assert [after_one_run(site)["receipts"][id] for id in (15, 64)] == [1, 2]
