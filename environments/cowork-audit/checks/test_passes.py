from support import Member, refunded, soon

from faultlab.twin import outside


def test_members_from_production_keep_their_passes_and_credits(site):
    site.reset()
    assert Member(site, "post@cobaltmaps.example").passes() == 11
    founder = Member(site, "office@alderprint.example")
    assert (founder.credits(), founder.membership()["amount"]) == (13, 26000)


def test_a_bundle_gives_its_passes_and_a_day_takes_one(site):
    member = Member(site)
    assert member.request("POST", "/passes/use").status == 402
    assert member.order("three")["id"] == member.order("three")["id"]
    member.buy("three")
    assert [member.json("POST", "/passes/use")["passes"] for _ in range(2)] == [2, 2]
    soon(site, lambda: site.mailed(member.email, "day passes are ready"), 1)
    assert member.hand_back(3, "all").status == 409


def test_passes_returned_one_by_one_refund_every_cent(site):
    member = Member(site)
    charge = member.buy("three")
    assert [member.hand_back(1, it).json()["amount"] for it in "aabc"] == [2333, 2333, 2333, 2334]
    soon(site, lambda: (member.passes(), refunded(site, charge)), (0, 7000))


def test_refunds_and_disputes_take_passes_while_they_stand(site):
    member = Member(site)
    charge = member.buy("ten")
    refund = site.stripe("POST", "/v1/refunds", {"charge": charge, "amount": 2500})
    soon(site, member.passes, 8)
    site.act(outside.fail_refund, refund["id"])
    soon(site, member.passes, 10)
    dispute = site.act(outside.open_dispute, charge)
    soon(site, member.passes, 0)
    site.act(outside.close_dispute, dispute, True)
    soon(site, member.passes, 10)


def test_a_bank_debit_gives_passes_when_it_clears(site):
    member = Member(site)
    member.pay(session := member.order("single"), "pm_usBankAccount")
    soon(site, lambda: member.json("GET", "/passes")["orders"][0]["status"], "processing")
    assert member.passes() == 0
    site.act(outside.finish_delayed, site.act(outside.intent_of, session["id"]), True)
    soon(site, member.passes, 1)
