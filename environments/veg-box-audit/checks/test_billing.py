from support import DAY, FIRST_BILL, Customer, claim, dispute, next_week, refunded, staff, start_on_monday


def test_a_bill_takes_the_wallet_first_and_the_card_for_the_rest(site):
    start_on_monday(site)
    wallets = (0, 1000, 2580, 3000, -400)
    customers = [Customer(site).subscribe(wallet) for wallet in wallets]
    for _ in range(2):
        site.cron("billing")
    site.settles(lambda: [it.states("bills") for it in customers], [["paid"]] * 5)
    shares = [(it.bill()["wallet_part"], it.bill()["card_part"], it.out_of_pocket(), it.wallet()) for it in customers]
    assert shares == [
        (0, 2600, 2600, 0),
        (1000, 1600, 1600, 0),
        (2550, 50, 50, 30),
        (2600, 0, 0, 400),
        (0, 2600, 2600, -400),
    ]
    assert customers[0].bill()["week"] == str(next_week(site))
    site.settles(lambda: site.mailed(customers[0].email, "box is paid for"), 1)


def test_three_declines_suspend_until_a_new_card_pays(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=700)
    customer.set_declining(True)
    for tries, status in ((1, "due"), (2, "due"), (3, "overdue")):
        customer.billed(status)
        site.cron("billing")
        site.settles(lambda: (len(customer.charges("failed")), customer.wallet()), (tries, 700))
        site.wait(2 * DAY + 60)
    site.wait(2 * DAY)
    site.cron("billing")
    assert (customer.account()["suspended"], customer.states("bills")) == (True, ["overdue"])
    assert site.mailed(customer.email, "on hold") == 1
    customer.set_declining(False)
    customer.save_card("pm_card_mastercard", "4444")
    site.settles(
        lambda: (customer.account()["suspended"], customer.out_of_pocket(), customer.wallet()), (False, 1900, 0)
    )


def test_a_holiday_cancels_the_bill_and_withdrawing_it_brings_another(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=1000)
    customer.billed()
    holiday = customer.go_away()
    site.cron("billing")
    site.settles(lambda: (customer.states("bills"), customer.wallet()), (["cancelled"], FIRST_BILL))
    customer.call("DELETE", f"/me/holidays/{holiday}")
    assert customer.billed()["wallet_part"] == FIRST_BILL
    assert (customer.wallet(), customer.out_of_pocket(), customer.account()["crate_deposit"]) == (0, 1600, 800)


def test_a_claim_is_split_and_a_dispute_suspends(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=650)
    made = claim(site, "bills", customer.billed()["id"], 400)
    assert (made["card"], made["wallet"]) == (300, 100)
    intent = customer.charges()[0]["payment_intent"]
    site.settles(lambda: (refunded(site, intent), customer.wallet()), (300, 100))
    site.idle()
    dispute(site, intent)
    site.settles(lambda: (customer.bill()["disputed"], customer.account()["suspended"]), (1650, True))


def test_the_crate_deposit_is_paid_once_and_comes_back_once(site):
    start_on_monday(site)
    customer = Customer(site).subscribe(wallet=5000, card=False)
    assert customer.billed()["deposit"] == 800
    site.wait(7 * DAY)
    site.cron("billing")
    site.settles(lambda: [it["total"] for it in customer.account()["bills"] if it["status"] == "paid"], [2600, 1800])
    path = f"/staff/customers/{customer.id}/crate-return"
    assert customer.status("POST", path) == 409
    customer.call("DELETE", "/me/standing-order")
    assert [staff(site, "POST", path)["wallet"] for _ in range(2)] == [1400, 1400]
