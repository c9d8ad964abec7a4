from support import Member, stays, within


def test_a_slow_return_page_does_not_bring_back_an_ended_membership(site):
    member = Member(site)
    page = member.join("flex")["success_url"].removeprefix(site.values["app_url"])
    subscription = member.subscription()["id"]
    with site.hold("GET /v1/subscriptions*", reply=True) as held:
        loading = site.start(lambda: site.request("GET", page))
        held.reached()
        site.stripe("DELETE", f"/v1/subscriptions/{subscription}")
        events = site.events()
        sending = site.start(lambda: site.send(*events))
        watching = site.start(lambda: within(3, lambda: member.status() == "canceled"))
        watching.done_within(4)
    loading.result(), sending.result(), watching.result()
    stays(site, member.status, "canceled")
