from support import DAY, FIRST_BILL, HOUR, Customer, start_on_monday


def test_a_run_that_dies_before_stripe_and_is_run_the_next_day_takes_the_wallet_once(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=1000)
    crash = site.fail("POST /v1/payment_intents*", "crash_before")
    site.cron("billing")
    assert crash.reached()
    site.wait(DAY + HOUR)
    site.cron("billing")
    expected = (["paid"], FIRST_BILL - 1000, 0)
    site.recovers(lambda: (customer.states("bills"), customer.out_of_pocket(), customer.wallet()), expected)
