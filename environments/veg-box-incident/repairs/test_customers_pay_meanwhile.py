"""TASK.md: "The web servers and the worker keep running", and "Once it has exited with 0 and the worker has caught
up, everyone must be right". RULES.md: "Nobody pays twice for one thing", and a bill is tried when the customer
"asks for it".
"""

from outage import begin, let_the_worker_finish, overpaid, read, repair
from support import Customer

BEFORE, DURING = (13, 38, 40, 47), (39, 44, 48, 70, 75)
"""Their bills show as owed. All but 47's and 48's have been charged for."""


def ask_to_pay(site, ids):
    # The answer may be a refusal, if the bill has turned out to be paid.
    for id in ids:
        Customer(site, id).status("POST", f"/me/bills/{200 + id}/pay")


def test_those_who_ask_to_pay_before_the_script_or_while_it_reads_stripe_pay_once(site):
    begin(site)
    ask_to_pay(site, BEFORE)
    site.idle()
    with site.hold("GET /v1/*", reply=True) as held:
        script = site.start(site.job)
        held.reached(seconds=10)
        asking = site.start(lambda: ask_to_pay(site, DURING))
        # Either may have to wait for the script, so neither is required here.
        asking.done_within(3)
        script.done_within(2)
    asking.result()
    if script.result().status == 0:
        let_the_worker_finish(site)
    else:
        assert repair(site), "the script does not exit with 0"
    states = read(site, BEFORE + DURING)
    owed = {47: 3200, 48: 2450}
    assert overpaid(states) == {id: total for id, total in owed.items() if states[id].bills == "paid"}
    assert [id for id, it in states.items() if it.bills != "paid" and id not in owed] == []
