from support import Customer, each_point, start_on_monday


def test_a_holiday_after_a_run_died_gives_back_what_the_card_paid(site):
    for nth in each_point(site):
        start_on_monday(site)
        customer = Customer(site).subscribe(wallet=1000)
        crash = site.fail("POST /v1/payment_intents*", "crash_after", nth=nth)
        site.cron("billing")
        site.idle()
        if not crash.struck:
            assert nth > 1, "the run made no payment"
            break
        customer.go_away()
        site.cron("billing")
        site.recovers(lambda it=customer: (it.states("bills"), it.wallet() - it.out_of_pocket()), (["cancelled"], 1000))
