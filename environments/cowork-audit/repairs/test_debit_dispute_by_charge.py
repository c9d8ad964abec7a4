from support import Member, soon

from faultlab.twin import outside


def test_a_bank_debit_that_is_disputed_gives_no_passes(site):
    member = Member(site)
    member.pay(session := member.order("ten"), "pm_usBankAccount")
    site.act(outside.finish_delayed, site.act(outside.intent_of, session["id"]), True)
    soon(site, member.passes, 10)
    site.act(outside.open_dispute, member.charges()[0]["id"])
    soon(site, member.passes, 0)
