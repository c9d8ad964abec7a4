from support import Customer, claim, refund, refunded, start_on_monday


def test_the_card_has_its_share_of_all_claims_after_a_refund_by_support(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=1300)
    bill = customer.billed()["id"]
    intent = customer.charges()[0]["payment_intent"]
    claim(site, "bills", bill, 800)
    site.recovers(lambda: (refunded(site, intent), customer.wallet()), (400, 400))
    refund(site, intent, 200)
    site.idle()
    claim(site, "bills", bill, 800)
    site.recovers(lambda: (refunded(site, intent), customer.wallet()), (1000, 800))
