from support import Member, free_slot, soon


def test_two_bookings_at_once_share_the_credits(site):
    member, slot = Member(site), free_slot(site)
    member.save_card()
    member.give_credits(2)
    site.idle()
    with site.hold_write() as held:
        first = site.start(lambda: member.book("nook", slot, 2, "one"))
        held.reached(10)
        second = site.start(lambda: member.book("loft", slot, 2, "other"))
        second.done_within(2)
    first.result(), second.result()
    # As the member app does after a 5xx.
    bookings = [member.book("nook", slot, 2, "one").json(), member.book("loft", slot, 2, "other").json()]
    assert sorted(it["credits"] for it in bookings) == [0, 2]
    soon(site, lambda: (member.credits(), len(member.charges())), (0, 1))
