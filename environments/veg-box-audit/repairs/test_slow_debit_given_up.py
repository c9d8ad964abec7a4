from support import Customer

from faultlab.twin import outside


def test_a_debit_that_clears_after_days_counts(site):
    customer = Customer(site)
    sessions = [customer.open("/me/top-ups", amount=2500), customer.open("/me/orders", items={"honey": 1})]
    for session in sessions:
        site.pay(session, site.act(outside.delayed_token, session))
    site.catch_up(hours=4 * 24)
    for session in sessions:
        site.act(outside.finish_delayed, site.act(outside.intent_of, session), True)
    site.recovers(lambda: (customer.wallet(), customer.states("orders")), (2500, ["paid"]))
