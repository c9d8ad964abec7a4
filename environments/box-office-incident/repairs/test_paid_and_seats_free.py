import outage


def test_they_get_their_tickets_and_one_mail(site):
    outage.repair(site)
    outage.comes_right(site, "seats_free")
    emails = [it.email for it in outage.orders("seats_free").values()]
    site.settles(lambda: [site.mailed(it, "^Your tickets for") for it in emails], [1] * len(emails))
