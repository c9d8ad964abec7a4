from balances import overpaid
from outage import repair

from faultlab.twin import outside


def test_an_extra_charge_goes_back_once_its_dispute_no_longer_gives_it_back(site):
    """TASK.md: "`docs/RULES.md` holds", and "Every other try must cost the customer nothing". RULES.md: "Nobody pays
    twice for one thing", a disputed amount is what Stripe "has not put back", and all must be so "within a day",
    "with nobody's help".
    """
    site.reset()
    assert repair(site), "the script does not exit with 0"
    disputes = site.listed("disputes")
    assert len(disputes) == 2
    for dispute in disputes:
        site.act(outside.close_dispute, dispute["id"], True)
    site.recovers(lambda: overpaid(site, (11, 51)), {})
