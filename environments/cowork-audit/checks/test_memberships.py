from support import Member, soon


def test_joining_gives_the_plan_and_its_credits_and_only_one_membership(site):
    member = Member(site)
    earlier = member.checkout("flex")
    member.join("desk")
    assert not member.is_open(earlier)
    soon(site, member.credits, 10)
    assert member.membership()["access"] and member.invoiced() == [30000]
    assert member.request("POST", "/membership", {"plan": "flex"}).status == 409
    assert member.request("POST", "/membership/plan", {"plan": "penthouse"}).status == 400


def test_moving_up_is_charged_at_once_and_tops_up_the_credits(site):
    member = Member(site)
    member.join("flex")
    assert member.change("desk")["plan"] == "desk"
    member.change("studio")
    member.change("studio")
    soon(site, member.credits, 20)
    assert len(member.charges()) == 3


def test_cancelling_withdraws_a_move_down_and_can_be_undone(site):
    member = Member(site)
    member.join("studio")
    assert member.change("flex")["next_plan"] == "flex"
    cancelled = member.json("POST", "/membership/cancel")
    assert cancelled["cancels"] and cancelled["next_plan"] is None
    assert member.request("POST", "/membership/plan", {"plan": "desk"}).status == 409
    assert not member.json("POST", "/membership/resume")["cancels"]


def test_a_trial_is_given_once_and_earns_no_credits(site):
    member = Member(site)
    member.staff("PATCH", body={"trial_offered": True})
    member.join("desk")
    assert member.change("flex")["plan"] == "flex"
    assert (member.status(), member.credits(), member.charges()) == ("trialing", 0, [])
    site.stripe("DELETE", f"/v1/subscriptions/{member.subscription()['id']}")
    soon(site, member.status, "canceled")
    member.join("desk")
    soon(site, lambda: (member.status(), member.credits()), ("active", 10))


def test_renewals_follow_a_move_down_and_a_new_card_and_a_failed_one_is_mailed(site):
    moving, failing = Member(site), Member(site)
    moving.join("desk")
    failing.join("flex")
    moving.change("flex")
    moving.save_card("pm_card_mastercard")
    failing.declining()
    failing.renew()
    soon(site, lambda: (moving.membership()["plan"], moving.credits()), ("flex", 14))
    assert moving.invoiced() == [30000, 15000]
    assert moving.charges()[-1]["payment_method_details"]["card"]["brand"] == "mastercard"
    soon(site, lambda: (failing.status(), site.mailed(failing.email, "membership payment failed")), ("past_due", 1))
    assert failing.membership()["access"] and failing.credits() == 4
