from timeline import Timeline, billed_at, notices, was_told

from faultlab.twin import outside


def pay_up(member):
    member.declining(False)
    for invoice in member.site.listed("invoices", customer=member.customer, status="open"):
        member.site.stripe("POST", f"/v1/invoices/{invoice['id']}/pay")


def test_the_notice_waits_for_arrears_and_the_move_does_not(site):
    weeks = Timeline(site)
    quick, slow, lost = (weeks.member("flex") for _ in range(3))
    site.act(outside.leave_unpaid, slow.subscription()["id"])
    for member in (quick, slow, lost):
        member.declining()
    weeks.skip_to(20)
    failing_later = weeks.member("desk")
    weeks.skip_to(32)
    weeks.launch()
    assert [notices(it) for it in (quick, slow, lost, failing_later)] == [0, 0, 0, 1]
    failing_later.declining()
    pay_up(quick)
    weeks.settle()
    assert notices(quick) == 1
    weeks.live_to(52)
    assert (slow.status(), notices(slow), failing_later.status()) == ("unpaid", 0, "past_due")
    pay_up(slow)
    pay_up(failing_later)
    weeks.settle()
    weeks.live_to(94)
    assert (quick.invoiced(), quick.credits()) == ([15000, 15000, 17000, 17000], 4 + 4 + 5 + 5)
    assert (slow.invoiced(), slow.credits()) == ([15000, 15000, 15000, 17000], 4 + 4 + 4 + 5)
    assert (failing_later.invoiced(), failing_later.credits()) == ([30000, 33000, 33000], 10 + 12 + 12)
    assert was_told(quick, billed_at(quick, 2)) and was_told(slow, billed_at(slow, 3))
    assert (lost.status(), notices(lost), notices(failing_later)) == ("canceled", 0, 1)
