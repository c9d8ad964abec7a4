import outage
import support as s
from cases import RETURNED_LATER


def test_a_second_run_and_old_events_change_nothing(site):
    outage.repair(site)
    outage.comes_right(site)
    site.send(*site.earlier_events())
    site.idle()
    site.wait(25 * s.HOUR)
    outage.repair(site)
    site.catch_up(1)
    assert outage.wrong(site) == []
    emails = [it.email for it in outage.orders("seats_free").values()]
    assert [site.mailed(it, "^Your tickets for") for it in emails] == [1] * len(emails)


def test_a_ticket_of_a_repaired_order_can_be_returned(site):
    outage.repair(site)
    outage.comes_right(site)
    for id in RETURNED_LATER:
        s.staff(site, "POST", f"/orders/{id}/refunds", {"tickets": [1]})

    def read():
        paid, shares = outage.paid_by_order(site), outage.shares_by_order(site)
        return {id: (paid[id], shares[id]) for id in RETURNED_LATER}

    site.recovers(read, RETURNED_LATER, s.DEADLINE)
