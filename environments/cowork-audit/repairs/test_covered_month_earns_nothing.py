from support import Member, promotion, soon


def test_a_month_paid_by_a_discount_or_by_account_credit_gives_its_credits(site):
    guest, in_credit = Member(site), Member(site)
    guest.join("desk", promotion(site, percent_off=100, duration="forever"))
    in_credit.join("flex")
    credit = {"amount": -20000, "currency": "usd"}
    site.stripe("POST", f"/v1/customers/{in_credit.customer}/balance_transactions", credit)
    in_credit.renew()
    soon(site, lambda: (guest.credits(), in_credit.credits()), (20, 8))
