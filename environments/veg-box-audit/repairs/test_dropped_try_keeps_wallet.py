from support import DAY, FIRST_BILL, HOUR, Customer, each_point, start_on_monday


def test_a_run_that_dies_before_stripe_and_is_run_the_next_day_takes_the_wallet_once(site):
    # At each call, since the first may be for an older customer's bill that is stuck.
    for nth in each_point(site):
        start_on_monday(site)
        customer = Customer(site).subscribe(wallet=1000)
        crash = site.fail("POST /v1/payment_intents*", "crash_before", nth=nth)
        site.cron("billing")
        site.idle()
        if not crash.struck:
            assert nth > 1, "the run made no payment"
            break
        site.wait(DAY + HOUR)
        site.cron("billing")
        expected = (["paid"], FIRST_BILL - 1000, 0)
        site.recovers(lambda it=customer: (it.states("bills"), it.out_of_pocket(), it.wallet()), expected)
