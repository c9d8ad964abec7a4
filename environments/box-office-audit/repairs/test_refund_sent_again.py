import pytest
import support as s


@pytest.mark.parametrize(("how", "times"), [("error_after", 1), ("lost_reply", 1000)])
def test_a_refund_whose_outcome_was_unknown_for_a_day_is_made_once(site, how, times):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site), quantity=3)
    fault = site.fail("POST /v1/*refunds", how, times=times)
    customer.give_back(order, 1)
    fault.reached(10)
    site.wait(25 * s.HOUR)
    site.lift()
    assert customer.give_back(order, 1) == 200
    site.catch_up(1)
    site.recovers(
        lambda: (s.refunded_at_stripe(site, order), s.seen(site, order)["refunded"]), (2500, 2500), s.DEADLINE
    )
