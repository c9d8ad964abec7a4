from contextlib import ExitStack

from support import Member, free_slot, refunded, soon

MOST_WRITES = 30


def test_a_refund_that_an_outage_held_up_goes_out_after_staff_have_refunded_a_part(site):
    member = Member(site)
    member.save_card()
    member.book("loft", free_slot(site), 2)
    charge = member.charges()[0]["id"]
    site.idle()
    error = site.fail("POST /v1/refunds", "error_before")
    # Lets the app's writes through one by one, and restarts it at the first after Stripe's error.
    gates = [ExitStack() for _ in range(MOST_WRITES)]
    holds = [gate.enter_context(site.hold_write(nth)) for nth, gate in enumerate(gates, 1)]
    cancelling = site.start(lambda: member.request("POST", "/bookings/meeting/cancel"))
    for gate, held in zip(gates, holds, strict=True):
        if not held.reached(5) or error.struck:
            break
        gate.close()
    if not refunded(site, charge):
        site.stripe("POST", "/v1/refunds", {"charge": charge, "amount": 1000})
    restarting = site.start(site.restart)
    restarting.done_within(1)
    for gate in gates:
        gate.close()
    restarting.result(), cancelling.result()
    member.request("POST", "/bookings/meeting/cancel")
    soon(site, lambda: refunded(site, charge), 6000)
