from support import Customer


def test_a_confirmation_that_arrives_after_a_holiday_costs_nothing(site):
    """TASK.md: "another such week would do no damage". In that week runs lost their locks in the middle of a call to
    Stripe. RULES.md: "The wallet gets all that the customer paid towards a cancelled bill".
    """
    site.reset()
    site.cron("billing")
    site.idle()
    customer = Customer(site).subscribe(wallet=1000)
    site.fail("POST /v1/payment_intents/*/confirm", "crash_before")
    site.cron("billing")
    site.idle()
    site.lift()
    intents = site.listed("payment_intents", customer=customer.account()["stripe_customer"])
    customer.go_away()
    site.cron("billing")
    site.idle()
    for intent in intents[:1]:
        status = site.stripe("GET", f"/v1/payment_intents/{intent['id']}")["status"]
        if status in ("requires_payment_method", "requires_confirmation"):
            site.pay(intent["id"])
    site.recovers(lambda: (customer.states("bills")[0], net(customer)), ("cancelled", 1000))


def net(customer):
    """A later week's box may have been paid for by now."""
    account = customer.account()
    boxes = sum(it["total"] for it in account["bills"] if it["status"] == "paid")
    return account["wallet"] + boxes - customer.out_of_pocket()
