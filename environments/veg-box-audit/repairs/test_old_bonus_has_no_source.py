from support import Customer, refund


def test_an_old_top_up_loses_its_bonus_with_its_refund(site):
    site.reset()
    site.spoilt = True
    customer = Customer(site, 1)
    (charge,) = customer.charges()
    refund(site, charge["payment_intent"], 1000)
    site.recovers(customer.wallet, 8000 - 1050)
    site.idle()
    refund(site, charge["payment_intent"], 3000)
    site.recovers(customer.wallet, 8000 - 4600)
