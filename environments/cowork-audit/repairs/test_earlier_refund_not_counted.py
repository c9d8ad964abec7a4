from support import Member, free_slot, hours_ahead, refunded, stays


def test_what_staff_refunded_counts_towards_a_cancellation(site):
    cases = [(hours_ahead(site, 3), 1000), (hours_ahead(site, 9), 4000), (free_slot(site), 1000)]
    charges = []
    for starts_at, by_staff in cases:
        member = Member(site)
        member.save_card()
        member.book("loft", starts_at, 2)
        charges.append(member.charges()[0]["id"])
        site.stripe("POST", "/v1/refunds", {"charge": charges[-1], "amount": by_staff})
        site.idle()
        member.json("POST", "/bookings/meeting/cancel")
    stays(site, lambda: [refunded(site, it) for it in charges], [3000, 4000, 6000])
