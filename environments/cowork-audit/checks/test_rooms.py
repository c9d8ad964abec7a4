from support import HOUR, STAFF, Member, free_slot, hours_ahead, refunded, soon, stays

from faultlab.twin import outside


def test_credits_are_used_first_and_an_early_cancellation_gives_all_back(site):
    member, slot = Member(site), free_slot(site)
    member.join("flex")
    soon(site, member.credits, 4)
    for _ in range(2):
        booking = member.book("loft", slot, 6).json()
        assert (booking["status"], booking["credits"], booking["amount"]) == ("confirmed", 4, 6000)
    assert [it["amount"] for it in member.charges()] == [15000, 6000]
    assert member.book("loft", slot + 5 * HOUR, 1, "overlapping").status == 409
    for _ in range(2):
        member.json("POST", "/bookings/meeting/cancel")
    soon(site, lambda: (member.credits(), refunded(site, member.charges()[-1]["id"])), (4, 6000))


def test_a_late_cancellation_gives_half_back_and_a_failed_refund_is_listed(site):
    member = Member(site)
    member.save_card()
    member.give_credits(3)
    member.book("wheelhouse", hours_ahead(site, 5), 4)
    member.json("POST", "/bookings/meeting/cancel")
    charge = member.charges()[0]["id"]
    soon(site, lambda: (member.credits(), refunded(site, charge)), (1, 2750))
    site.act(outside.fail_refund, site.listed("refunds", charge=charge)[0]["id"])

    def listed():
        failed = site.json("GET", "/staff/refunds/failed", headers=STAFF)["refunds"]
        return [it["amount"] for it in failed if it["email"] == member.email]

    soon(site, listed, [2750])


def test_without_a_good_card_nothing_is_booked_or_spent(site):
    member, slot = Member(site), free_slot(site)
    member.give_credits(1)
    assert member.book("nook", slot, 2, "no-card").status == 402
    member.save_card()
    member.declining()
    assert member.book("nook", slot, 2, "declined").status == 402
    assert member.credits() == 1
    member.declining(False)
    assert member.book("nook", slot, 2).json()["amount"] == 1500


def test_a_server_error_repeats_no_charge_and_no_refund(site):
    member, slot = Member(site), free_slot(site)
    member.save_card()
    site.fail("POST /v1/payment_intents*", "error_after")
    for _ in range(2):
        member.book("loft", slot, 2)
    soon(site, lambda: [it["status"] for it in member.json("GET", "/bookings")["bookings"]], ["confirmed"])
    site.fail("POST /v1/refunds", "error_before")
    member.request("POST", "/bookings/meeting/cancel")
    site.idle()
    member.request("POST", "/bookings/meeting/cancel")
    stays(site, lambda: [(it["amount"], it["amount_refunded"]) for it in member.charges()], [(6000, 6000)])
