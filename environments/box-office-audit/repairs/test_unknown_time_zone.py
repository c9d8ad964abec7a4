import support as s


def test_a_mistyped_time_zone_is_refused_or_costs_nobody_their_tickets(site):
    venue = {"name": "The Loft", "address": "9 Pier Street", "city": "Seattle", "time_zone": "America/Seattle"}
    page = site.request("POST", "/staff/venues", venue, headers=s.STAFF)
    assert page.status in (200, 400)
    if page.status == 200:
        order = s.Customer(site).order(s.new_show(site, venue=page.json()["id"]))
        s.pay(site, order)
        site.recovers(lambda: s.tickets(site, order), ["valid", "valid"], s.DEADLINE)
