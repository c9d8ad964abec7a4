from functools import partial
from itertools import count

import support as s


def test_two_orders_at_once_spend_no_more_than_the_card_holds(site):
    one, other = s.Customer(site), s.Customer(site)
    shows = s.new_show(site, seats=100), s.new_show(site, seats=100)
    for nth in count(1):
        code = one.buy_gift_card(3000)["code"]
        with site.hold_write(nth) as write:
            first = site.start(partial(one.ask_for, shows[0], gift_card=code))
            while not write.reached(0.05) and not first.done_within(0):
                pass
            second = site.start(partial(other.ask_for, shows[1], gift_card=code))
            second.done_within(0.7)
        orders = [page.json() for page in (first.result(), second.result()) if page.status == 200]
        assert sum(it["gift_amount"] for it in orders) == 3000 - s.balance(site, code)
        if not write.struck or nth == 12:
            break
