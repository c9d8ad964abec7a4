from support import Customer, dispute

from faultlab.twin import outside


def test_a_top_up_is_worth_its_amount_again_once_its_dispute_is_won(site):
    customer = Customer(site)
    intent = customer.top_up(4000)
    site.idle()
    opened = dispute(site, intent)
    site.recovers(customer.wallet, 0)
    site.idle()
    site.act(outside.close_dispute, opened, True)
    site.recovers(customer.wallet, 4000)
