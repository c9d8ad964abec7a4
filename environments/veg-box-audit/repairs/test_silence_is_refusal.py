from support import FIRST_BILL, Customer, claim, each_point, refunded, start_on_monday


def test_a_charge_whose_replies_are_all_lost_pays_the_bill(site):
    for nth in each_point(site):
        start_on_monday(site)
        customer = Customer(site).subscribe()
        lost = site.fail("POST /v1/payment_intents*", "lost_reply", nth=nth, times=12)
        site.cron("billing")
        site.idle()
        if not lost.struck:
            assert nth > 1, "the run made no payment"
            break
        site.lift()
        site.cron("billing")
        site.recovers(lambda it=customer: (it.states("bills"), it.out_of_pocket()), (["paid"], FIRST_BILL))


def test_a_refund_whose_replies_are_lost_does_not_go_to_the_wallet_too(site):
    customer = Customer(site)
    order, intent = customer.order(honey=2)
    lost = site.fail("POST /v1/refunds", "lost_reply", times=3)
    site.start(lambda: claim(site, "orders", order, 400, "honey")).done_within(10)
    assert lost.reached(10)
    site.idle()
    site.lift()
    claim(site, "orders", order, 400, "honey")
    site.catch_up(hours=1)
    site.recovers(lambda: (refunded(site, intent), customer.wallet()), (400, 0))
