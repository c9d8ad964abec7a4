from itertools import count

import support as s


def test_the_share_is_sent_whichever_commit_fails(site):
    customer, show, orders = s.Customer(site), s.new_show(site, seats=60), []
    for nth in count(1):
        orders.append(order := customer.order(show))
        s.pay(site, order)
        fault = site.fail_commit("error", nth)
        site.idle()
        site.lift()
        if not fault.struck or nth == 20:
            break
    site.recovers(lambda: [s.share(site, it) for it in orders], [4500] * len(orders), s.DEADLINE)
