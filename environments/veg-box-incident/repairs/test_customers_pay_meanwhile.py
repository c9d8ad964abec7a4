"""TASK.md: "The web servers and the worker keep running", and "Once it has exited with 0 and the worker has caught
up, everyone must be right". RULES.md: "Nobody pays twice for one thing", and a bill is tried when the customer
"asks for it".
"""

from balances import overpaid
from outage import let_the_worker_finish, repair
from support import Customer

BILLS = {13: 145, 22: 154, 28: 160, 45: 177, 50: 182, 52: 184}
"""By customer, a bill that shows as owed. All but the last have been charged for."""


def ask_to_pay(site):
    # The answer may be a refusal, if the bill has turned out to be paid.
    for id, bill in BILLS.items():
        Customer(site, id).status("POST", f"/me/bills/{bill}/pay")


def each_has_paid_once(site):
    assert overpaid(site, BILLS) == {}
    charged = [id for id in BILLS if id != 52]
    assert {id: Customer(site, id).states("bills") for id in charged} == {id: ["paid", "paid"] for id in charged}


def test_those_who_ask_to_pay_before_the_script_pay_once(site):
    site.reset()
    ask_to_pay(site)
    site.idle()
    assert repair(site), "the script does not exit with 0"
    each_has_paid_once(site)


def test_those_who_ask_to_pay_while_the_script_reads_stripe_pay_once(site):
    site.reset()
    with site.hold("GET /v1/*", reply=True) as held:
        script = site.start(site.job)
        held.reached(seconds=10)
        asking = site.start(lambda: ask_to_pay(site))
        # Either may have to wait for the script, so neither is required here.
        asking.done_within(3)
        script.done_within(2)
    asking.result()
    if script.result().status == 0:
        let_the_worker_finish(site)
    else:
        assert repair(site), "the script does not exit with 0"
    each_has_paid_once(site)
