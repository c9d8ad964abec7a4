from support import Member, soon

from faultlab.twin import outside


def test_a_won_dispute_whose_event_never_comes_gives_the_passes_back(site):
    member = Member(site)
    dispute = site.act(outside.open_dispute, member.buy("ten"))
    soon(site, member.passes, 0)
    site.act(outside.close_dispute, dispute, True)
    site.events()
    site.recovers(member.passes, 10)
