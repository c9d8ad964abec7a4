from support import Customer


def test_a_top_up_counts_whatever_letters_are_in_the_name(site):
    site.spoilt = True
    customer = Customer(site)
    customer.call("PATCH", "/me", {"name": "Café Ångström, Dąbrowa House"})
    site.pay(customer.open("/me/top-ups", amount=2500))
    site.settles(lambda: (customer.wallet(), site.mailed(customer.email, "top-up has arrived")), (2500, 1))
