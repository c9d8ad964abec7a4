from support import DAY, Customer, refund


def test_what_happened_early_in_a_long_breakdown_is_caught_up(site):
    customer = Customer(site)
    intent = customer.top_up(4000)
    session = customer.open("/me/top-ups", amount=2500)
    site.idle()
    site.run(site.copy.manifest.app.reconcile)
    refund(site, intent, 1000)
    site.pay(session)
    site.wait(12 * DAY)
    assert site.events()
    site.run(site.copy.manifest.app.reconcile)
    site.recovers(customer.wallet, 5500)
