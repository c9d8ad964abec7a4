import support as s


def test_a_dashboard_refund_of_an_order_from_before_checkout_counts(site):
    order = {"id": "1041"}
    (transfer,) = site.listed("transfers", transfer_group="order_1041")
    site.stripe("POST", "/v1/refunds", {"charge": transfer["source_transaction"]})
    site.recovers(lambda: (s.tickets(site, order), s.share(site, order)), (["void", "void"], 0), s.DEADLINE)
