from end_states import ENDS
from outage import ends_right, everyone, expected, repair, wrong


def test_a_second_run_and_the_old_events_change_nothing_and_billing_goes_on(site):
    site.reset()
    ends_right(site)
    ends_right(site)
    site.send(*site.earlier_events())
    site.run(site.copy.manifest.app.reconcile)
    site.idle()
    assert wrong(everyone(site)) == {}
    site.cron("billing")
    site.idle()
    assert repair(site)
    states = everyone(site)
    for id, end in ENDS.items():
        # Those whose card works pay for next week's box, and for the one that they owe.
        boxes = 0 if end.card == "0341" else 1 + (end.bill == "due")
        paid = states[id]["out_of_pocket"] - states[id]["wallet"]
        assert paid == expected(id)["out_of_pocket"] - end.wallet + boxes * end.box_price, f"customer {id} ({end.harm})"
