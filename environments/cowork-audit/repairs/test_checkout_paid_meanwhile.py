from itertools import count

from support import Member, stays


def test_paying_one_checkout_while_asking_for_another_gives_one_membership(site):
    members = []
    for nth in count(1):
        members.append(member := Member(site))
        first = member.checkout("flex")
        site.idle()
        with site.hold("* /v1/*", reply=True, nth=nth) as held:
            asking = site.start(lambda member=member: member.request("POST", "/membership", {"plan": "desk"}))
            while not (held.reached(0.05) or asking.done_within(0)):
                pass
            if member.is_open(first):
                member.pay(first)
        reply = asking.result()
        if reply.status < 300 and member.is_open(second := member.session_at(reply.json()["url"])):
            member.pay(second)
        if not held.struck:
            break
    stays(site, lambda: [len(it.subscriptions()) for it in members], [1] * len(members))
