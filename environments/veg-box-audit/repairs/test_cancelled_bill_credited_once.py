from support import FIRST_BILL, Customer, refund, start_on_monday


def test_a_refund_of_a_cancelled_bill_comes_off_its_credit(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=1000)
    customer.billed()
    customer.go_away()
    site.recovers(customer.wallet, FIRST_BILL)
    refund(site, customer.charges()[0]["payment_intent"], 1600)
    site.recovers(customer.wallet, 1000)
