import outage
import support as s

from faultlab.twin import outside

LEFT_OPEN = "BO-NG78H3CJ2F"


def test_a_debit_that_clears_after_the_repair_gets_its_tickets(site):
    """Rule 4: "A payment that the page accepted stands, however late it came." Rule 6: "Once the money has arrived,
    and not before, the order is `paid`." The task: the script "exits 0 when it has done its part".
    """
    pages = site.listed("checkout/sessions", status="open")
    # A service that has shut the page by itself has prevented this.
    paying = [it["id"] for it in pages if it["metadata"].get("box_office_order") == LEFT_OPEN][:1]
    for page in paying:
        site.pay(page, s.DEBIT)
    site.idle()
    done = site.job().status == 0
    site.idle()
    assert outage.live_tickets(site, LEFT_OPEN) == ""

    for page in paying:
        site.act(outside.finish_delayed, site.act(outside.intent_of, page), True)
    if not done:
        outage.repair(site)
    expected = ("A34:valid A35:valid", 7000, 5600) if paying else ("", 0, 0)
    site.recovers(lambda: outage.standing(site, LEFT_OPEN), [expected], s.DEADLINE)
