from support import DAY, Member, stays


def test_a_renewal_that_also_bills_prorations_gives_the_credits_of_its_month(site):
    rising, falling = Member(site), Member(site)
    rising.join("flex")
    falling.join("desk")
    site.wait(20 * DAY)
    rising.set_price("price_studio", "create_prorations")
    falling.set_price("price_flex", "create_prorations")
    site.idle()
    falling.renew()
    stays(site, lambda: (rising.credits(), falling.credits()), (4 + 20, 10 + 4))
