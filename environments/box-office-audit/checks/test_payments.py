import support as s

from faultlab.twin import outside


def test_a_paid_order_gets_tickets_and_the_organiser_a_share(site):
    customer, show = s.Customer(site), s.new_show(site, price=1999)
    order = customer.order(show, seats=["A3", "A4"], reference="first")
    assert (order["status"], order["total"], order["tickets"]) == ("pending", 3998, [])
    assert customer.order(show, seats=["A3", "A4"], reference="first")["url"] == order["url"]
    assert s.Customer(site).ask_for(show, seats=["A4", "A5"]).status == 409
    s.pay(site, order)
    s.reaches(site, lambda: (s.tickets(site, order), s.share(site, order)), (["valid", "valid"], 3598))
    site.settles(lambda: site.mailed(customer.email, "^Your tickets for"), 1)
    assert s.free_seats(site, show) == 10


def test_an_abandoned_order_gives_back_its_seats_and_gift_money(site):
    customer, show = s.Customer(site), s.new_show(site)
    code = customer.buy_gift_card(4980)["code"]
    order = customer.order(show, gift_card=code)
    assert (order["gift_amount"], order["card_amount"], s.balance(site, code)) == (4950, 50, 30)
    assert customer.abandon(order) == 200
    s.reaches(site, lambda: (s.seen(site, order)["status"], s.balance(site, code)), ("expired", 4980))
    assert (s.session_of(site, order)["status"], s.free_seats(site, show)) == ("expired", 12)
    assert site.mailed(customer.email, "^A gift card for") == 1


def test_a_debit_gives_tickets_only_if_it_clears(site):
    customer, show = s.Customer(site), s.new_show(site)
    good, bad = customer.order(show), customer.order(show)
    for order in (good, bad):
        s.pay(site, order, s.DEBIT)
    s.reaches(site, lambda: [s.seen(site, it)["status"] for it in (good, bad)], ["clearing", "clearing"])
    assert (s.tickets(site, good), s.share(site, good), s.free_seats(site, show)) == ([], 0, 8)
    s.end_debit(site, good, cleared=True)
    s.end_debit(site, bad, cleared=False)
    s.reaches(site, lambda: [s.seen(site, it)["status"] for it in (good, bad)], ["paid", "failed"])
    assert s.free_seats(site, show) == 10


def test_a_returned_ticket_is_refunded_once(site):
    customer, show = s.Customer(site), s.new_show(site)
    order = customer.buy(show, quantity=3)
    assert [customer.give_back(order, 2), customer.give_back(order, 2)] == [200, 200]
    s.reaches(site, lambda: (s.refunded_at_stripe(site, order), s.share(site, order)), (2500, 4500))
    assert (s.tickets(site, order), s.free_seats(site, show)) == (["valid", "void", "valid"], 10)
    assert customer.give_back(customer.buy(s.new_show(site, days=1)), 1) == 409


def test_dashboard_refunds_void_the_tickets_once_all_has_gone_back(site):
    order = s.Customer(site).buy(s.new_show(site))
    s.dashboard_refund(site, order, 1000)
    s.reaches(site, lambda: (s.tickets(site, order), s.share(site, order)), (["valid", "valid"], 3600))
    s.dashboard_refund(site, order)
    s.reaches(site, lambda: (s.tickets(site, order), s.share(site, order)), (["void", "void"], 0))


def test_a_cancelled_show_is_refunded_to_card_and_gift_card(site):
    customer, show = s.Customer(site), s.new_show(site)
    code = customer.buy_gift_card(500)["code"]
    paid, pending = customer.buy(show, gift_card=code), customer.order(show)
    s.staff(site, "POST", f"/shows/{show}/cancel")
    s.reaches(site, lambda: (s.refunded_at_stripe(site, paid), s.balance(site, code)), (4500, 500))
    s.reaches(site, lambda: (s.share(site, paid), s.session_of(site, pending)["status"]), (0, "expired"))
    assert (s.tickets(site, paid), customer.ask_for(show).status) == (["void", "void"], 409)


def test_a_dispute_suspends_the_tickets(site):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site))
    dispute = s.open_dispute(site, order)
    s.reaches(site, lambda: (s.tickets(site, order), s.share(site, order)), (["suspended", "suspended"], 0))
    assert customer.give_back(order, 1) == 409
    site.act(outside.close_dispute, dispute, True)
    s.reaches(site, lambda: s.tickets(site, order), ["valid", "valid"])


def test_a_gift_card_pays_a_whole_order_and_follows_its_own_refund(site):
    customer = s.Customer(site)
    card = customer.buy_gift_card(8000)
    order = customer.order(s.new_show(site), gift_card=card["code"])
    assert (order["status"], order["url"]) == ("paid", None)
    s.dashboard_refund(site, card, 1000)
    s.reaches(site, lambda: (s.balance(site, card["code"]), s.share(site, order)), (2000, 4500))


def test_an_old_order_is_refunded_at_its_own_percentage(site):
    order = {"id": "1077"}
    assert s.share(site, order) == 5100
    s.staff(site, "POST", "/orders/1077/refunds", {"tickets": [2]})
    s.reaches(site, lambda: (s.tickets(site, order), s.share(site, order)), (["valid", "void"], 2550))
    assert s.balance(site, "WNTR-7K4M-Q2XD-9HBT") == 3000


def test_a_hold_runs_out(site):
    show = s.new_show(site)
    order = s.Customer(site).order(show)
    site.wait(s.HOUR)
    site.cron("holds")
    site.idle()
    assert s.free_seats(site, show) == 10
    site.recovers(lambda: (s.session_of(site, order)["status"], s.free_seats(site, show)), ("expired", 12), s.DEADLINE)
