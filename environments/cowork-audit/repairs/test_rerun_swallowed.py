from support import Member, stays


def test_a_change_that_comes_while_the_one_before_is_being_read_shows(site):
    member = Member(site)
    member.join("flex")
    subscription = member.subscription()["id"]
    with site.hold("GET /v1/subscriptions*", reply=True) as held:
        member.in_dashboard(cancel_at_period_end=True)
        earlier = site.events()
        first = site.start(lambda: site.send(*earlier))
        held.reached(10)
        site.stripe("DELETE", f"/v1/subscriptions/{subscription}")
        later = site.events()
        second = site.start(lambda: site.send(*later))
        second.done_within(5)
    first.result(), second.result()
    stays(site, member.status, "canceled")
