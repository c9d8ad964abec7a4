from balances import outage_charges, overpaid
from outage import repair

from faultlab.twin import outside


def test_an_extra_charge_still_goes_back_if_its_refund_fails_at_the_bank(site):
    """TASK.md: "`docs/RULES.md` holds", and "Every other try must cost the customer nothing". RULES.md: "Nobody pays
    twice for one thing", a refund counts "unless it fails", and all must be so "within a day", "with nobody's help".
    """
    site.reset()
    assert repair(site), "the script does not exit with 0"
    for id in (24, 45):
        refunds = [it for charge in outage_charges(site, id) for it in site.listed("refunds", charge=charge["id"])]
        assert refunds, f"customer {id} has had no refund"
        site.act(outside.fail_refund, refunds[0]["id"])
    site.recovers(lambda: overpaid(site, (24, 45)), {})
