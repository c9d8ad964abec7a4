from support import Member, stays


def test_a_refund_that_comes_while_the_order_is_being_fulfilled_counts(site):
    members = []
    for route in ("GET /v1/checkout/*", "GET /v1/refunds*", "GET /v1/disputes*"):
        members.append(member := Member(site))
        member.pay(member.order("ten"))
        paid = site.events()
        with site.hold(route, reply=True) as held:
            first = site.start(lambda paid=paid: site.send(*paid))
            held.reached()
            site.stripe("POST", "/v1/refunds", {"charge": member.charges()[0]["id"], "amount": 8000})
            refund = site.events()
            second = site.start(lambda refund=refund: site.send(*refund))
            second.done_within(3)
        first.result(), second.result()
        site.idle()
    stays(site, lambda: [it.passes() for it in members], [6, 6, 6])
