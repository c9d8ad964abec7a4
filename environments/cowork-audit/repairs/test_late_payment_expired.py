from support import HOUR, Member, soon


def test_an_order_paid_in_its_last_hour_is_fulfilled_when_the_event_is_late(site):
    member = Member(site)
    session = member.order("ten")
    site.idle()
    site.wait(23 * HOUR)
    member.pay(session)
    late = site.events()
    site.wait(4 * HOUR)
    assert site.cron("hourly").status == 0
    site.idle()
    site.send(*late)
    soon(site, member.passes, 10)
