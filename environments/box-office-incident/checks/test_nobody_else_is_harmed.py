import outage
import support as s
from cases import ORDERS, PENDING_GIFT_CARD, STILL_PAYING


def not_ours(site):
    """The other product's money and pages, and transfers that are no order's share."""
    pages = [it for it in site.listed("checkout/sessions") if "shop_order" in it["metadata"]]
    intents = {it["payment_intent"] for it in pages} - {None}
    return (
        [it["status"] for it in pages],
        [it["amount_refunded"] for it in site.listed("charges") if it["payment_intent"] in intents],
        outage.shares_by_order(site)[None, s.LANTERN],
    )


def test_the_repair_leaves_alone_what_is_right(site):
    site.reset()
    before = not_ours(site)
    site.job()
    site.idle()
    assert outage.wrong(site, "unharmed") == []
    assert not_ours(site) == before
    assert [s.share(site, {"id": it}) for it in ("1041", "1058", "1077")] == [5100, 2550, 5100]
    bystanders = [it.email for it in ORDERS.values() if it.group == "unharmed" and it.alone]
    assert [it for it in bystanders if site.mailed(it, "^(Your tickets|Refund|Credit) for")] == []

    assert {STILL_PAYING, PENDING_GIFT_CARD} <= set(outage.open_pages(site))
    s.pay(site, s.seen(site, {"id": STILL_PAYING}))
    s.reaches(site, lambda: s.tickets(site, {"id": STILL_PAYING}), ["valid", "valid"])
