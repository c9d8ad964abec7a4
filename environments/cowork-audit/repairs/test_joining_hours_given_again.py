from support import Member, stays


def test_invoices_that_gave_room_hours_give_nothing_more(site):
    site.reset()
    emails = ("hello@brightloom.example", "office@alderprint.example", "team@dunlinaudio.example")
    members = [Member(site, it) for it in emails]
    assert [it.credits() for it in members] == [9, 13, 5]
    for member in members:
        member.in_dashboard(metadata={"floor": "2"})
    stays(site, lambda: [it.credits() for it in members], [9, 13, 5])
    members[-1].renew()
    stays(site, lambda: [it.credits() for it in members], [19, 21, 9])
