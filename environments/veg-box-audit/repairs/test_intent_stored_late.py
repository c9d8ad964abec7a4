from support import DAY, FIRST_BILL, HOUR, Customer, each_point, start_on_monday


def test_a_run_that_dies_at_stripe_and_is_run_the_next_day_charges_once(site):
    for nth in each_point(site):
        start_on_monday(site)
        customer = Customer(site).subscribe()
        crash = site.fail("POST /v1/payment_intents*", "crash_after", nth=nth)
        site.cron("billing")
        site.idle()
        if not crash.struck:
            assert nth > 1, "the run made no payment"
            break
        site.wait(DAY + HOUR)
        site.cron("billing")
        site.recovers(
            lambda it=customer: (it.states("bills"), it.out_of_pocket(), it.wallet()), (["paid"], FIRST_BILL, 0)
        )
