from balances import outage_charges, overpaid
from outage import repair

from faultlab.twin import outside


def test_a_rerun_makes_good_failed_refunds_and_a_won_dispute(site):
    """TASK.md: "Every other try must cost the customer nothing", and "Once it has exited with 0 and the worker has
    caught up, everyone must be right". RULES.md: a refund counts "unless it fails", and a disputed amount is what
    Stripe "has not put back".
    """
    site.reset()
    ids = (11, 12, 19, 23, 24, 27, 36, 40, 41, 51)
    site.fail("POST /v1/*refunds", "crash_after", nth=6)
    site.job()
    site.idle()
    site.lift()
    for id in ids:
        for charge in outage_charges(site, id):
            for refund in site.listed("refunds", charge=charge["id"]):
                site.act(outside.fail_refund, refund["id"])
    for dispute in site.listed("disputes"):
        site.act(outside.close_dispute, dispute["id"], True)
    site.idle()
    assert repair(site), "the script does not exit with 0"
    assert overpaid(site, ids) == {}
