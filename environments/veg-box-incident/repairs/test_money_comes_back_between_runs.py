from outage import begin, close_disputes, fail_refunds, overpaid, read, repair


def test_a_rerun_makes_good_failed_refunds_and_won_disputes(site):
    """TASK.md: "Every other try of that week ... must cost the customer nothing". RULES.md: a refund counts "unless it
    fails", and a disputed amount is what Stripe "has not put back".
    """
    begin(site)
    refunded, disputed = (11, 12, 17, 20, 22, 23, 52, 53, 80), (24, 25, 26, 42, 59)
    site.fail("POST /v1/*refunds", "crash_after", nth=4)
    site.job()
    site.idle()
    site.lift()
    for id in refunded:
        fail_refunds(site, id)
    for id in disputed:
        close_disputes(site, id)
    site.idle()
    assert repair(site), "the script does not exit with 0"
    assert overpaid(read(site, refunded + disputed)) == {}
