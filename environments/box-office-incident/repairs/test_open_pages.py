import outage
from cases import STILL_PAYING


def test_only_a_pending_order_can_be_paid(site):
    outage.repair(site)
    site.recovers(lambda: set(outage.open_pages(site)) - {STILL_PAYING}, set(), 1)
