import support as s


def test_a_payment_that_comes_just_before_the_page_is_shut_stands(site):
    order = s.Customer(site).order(s.new_show(site))
    site.wait(3 * s.HOUR)
    with site.hold("POST /v1/checkout/sessions/*/expire") as expiry:
        cron = site.start(lambda: site.cron("holds"))
        for _ in range(100):
            if expiry.reached(0.1) or s.session_of(site, order)["status"] != "open":
                break
        payable = s.session_of(site, order)["status"] == "open"
        if payable:
            s.pay(site, order)
    cron.result()
    site.recovers(lambda: s.tickets(site, order), ["valid", "valid"] if payable else [], s.DEADLINE)


def test_so_does_one_that_comes_as_the_order_is_abandoned(site):
    customer = s.Customer(site)
    order = customer.order(s.new_show(site))
    with site.hold("POST /v1/checkout/sessions/*/expire") as expiry:
        abandoning = site.start(lambda: customer.abandon(order))
        expiry.reached(10)
        s.pay(site, order)
    abandoning.result()
    site.recovers(lambda: s.tickets(site, order), ["valid", "valid"], s.DEADLINE)
