from support import Customer


def test_one_reference_adjusts_each_customer_once(site):
    customers = [Customer(site), Customer(site)]
    for customer in customers * 2:
        customer.adjust(500, "storm-week")
    site.settles(lambda: [it.wallet() for it in customers], [500, 500])
