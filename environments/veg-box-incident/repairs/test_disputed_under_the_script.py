from end_states import ENDS
from outage import begin, charges, let_the_worker_finish, read, repair, wrong

from faultlab.twin import outside

IDS = (11, 20, 32, 41, 52, 80)
"""Nothing has come back for their first charge. The first and the last customer are among them."""


def test_a_charge_that_is_disputed_just_before_its_refund_goes_back_once(site):
    """TASK.md: "Nobody gets the same money back twice", and only "what is then still owed" goes to the wallet."""
    begin(site)
    with site.hold("POST /v1/*refunds") as held:
        script = site.start(site.job)
        while not held.reached(1) and not script.done_within(0):
            continue
        for id in IDS:
            for charge in charges(site, id)[:-1]:
                if not charge["amount_refunded"]:
                    site.act(outside.open_dispute, charge["id"])
    if script.result().status == 0:
        let_the_worker_finish(site)
    else:
        assert repair(site), "the script does not exit with 0"
    assert wrong(read(site, IDS), {id: ENDS[id] for id in IDS}) == {}
