from support import Member, soon
from timeline import Timeline, notices


def test_nothing_changes_before_the_launch(site):
    weeks = Timeline(site)
    member = weeks.member("studio")
    for name in ("hourly", "catch_up"):
        site.cron(name)
    member.renew()
    soon(site, member.credits, 40)
    assert (member.invoiced(), notices(member)) == ([52000, 52000], 0)
    assert [it["amount"] for it in site.json("GET", "/plans")["plans"]] == [15000, 30000, 52000]


def test_the_job_leaves_founders_former_members_passes_and_the_cafe_alone(site):
    weeks = Timeline(site)
    founder, guest = Member(site, "office@alderprint.example"), Member(site, "post@cobaltmaps.example")
    former = weeks.member("flex")
    site.stripe("DELETE", f"/v1/subscriptions/{former.subscription()['id']}")
    terms = {"currency": "usd", "unit_amount": 15000, "recurring": {"interval": "month"}}
    coffee = site.stripe("POST", "/v1/prices", {**terms, "product_data": {"name": "Coffee club"}})["id"]
    card = site.listed("payment_methods", customer=guest.customer)[0]["id"]
    club = {"customer": guest.customer, "items": [{"price": coffee}], "default_payment_method": card}
    site.stripe("POST", "/v1/subscriptions", club)
    weeks.run_job()
    weeks.live_to(33)
    assert (founder.invoiced(), founder.credits()) == ([26000, 26000], 13 + 8)
    assert (guest.invoiced(), guest.passes(), guest.credits(), guest.status()) == ([15000, 15000], 11, 0, "none")
    assert (former.invoiced(), former.subscriptions()) == ([15000], [])
    assert [notices(it) for it in (founder, guest, former)] == [0, 0, 0]
