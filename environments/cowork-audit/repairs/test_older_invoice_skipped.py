from support import HOUR, Member, soon, stays, wait_until


def test_a_renewal_that_is_paid_after_a_newer_invoice_gives_its_credits(site):
    member = Member(site)
    member.join("flex")
    # The renewal's invoice is a draft for an hour.
    wait_until(site, member.period_end() + 300)
    site.idle()
    member.change("desk")
    soon(site, member.credits, 4 + 6)
    site.wait(2 * HOUR)
    stays(site, member.credits, 4 + 6 + 4)
