from uuid import uuid4

from support import DOOR, STAFF, Member, free_slot, now, soon


def test_each_kind_of_route_needs_its_own_token(site):
    member = Member(site)
    assert site.request("GET", "/me").status == 401
    assert member.request("GET", "/staff/members").status == 401
    assert member.request("POST", "/doors/front/swipes", {"fob": "1"}).status == 401
    assert site.request("POST", "/stripe/webhook", {"id": "evt_1"}).status == 400


def test_a_membership_opens_the_doors_and_brings_visitors_and_a_locker(site):
    member, fob = Member(site), uuid4().hex
    member.staff("POST", "/fobs", {"fob": fob})

    def opens(door):
        return site.json("POST", f"/doors/{door}/swipes", {"fob": fob}, headers=DOOR)["open"]

    assert not opens("front")
    assert member.request("POST", "/me/locker", {"size": "small"}).status == 403
    member.join("flex")
    assert opens("front") and not opens("loft")
    assert member.json("POST", "/me/locker", {"size": "small"})["code"]
    visit = member.json("POST", "/visitors", {"name": "A Guest", "email": "a@guest.example", "expected_at": now(site)})
    site.json("POST", "/staff/visitors/arrivals", {"code": visit["code"]}, headers=STAFF)
    soon(site, lambda: site.mailed(member.email, "A Guest is here"), 1)


def test_a_free_place_at_a_gathering_goes_to_the_first_in_line(site):
    first, second = Member(site), Member(site)
    lunch = {"title": "Lunch", "starts_at": free_slot(site), "minutes": 60, "places": 1}
    rsvp = f"/gatherings/{site.json('POST', '/staff/gatherings', lunch, headers=STAFF)['id']}/rsvp"
    assert [it.json("PUT", rsvp)["you"] for it in (first, second)] == ["going", "waiting"]
    first.json("DELETE", rsvp)
    soon(site, lambda: site.mailed(second.email, "You have a place"), 1)
    assert "SUMMARY:Lunch" in second.request("GET", "/me/calendar.ics").text


def test_a_ticket_is_answered_and_its_notes_stay_with_the_staff(site):
    member = Member(site)
    ticket = member.json("POST", "/tickets", {"title": "No wifi", "topic": "internet", "text": "Since noon."})["id"]
    site.json("POST", f"/staff/tickets/{ticket}/notes", {"text": "The old router."}, headers=STAFF)
    site.json("POST", f"/staff/tickets/{ticket}/messages", {"text": "It is back."}, headers=STAFF)
    shown = member.json("GET", f"/tickets/{ticket}")
    assert (shown["status"], [it["text"] for it in shown["messages"]]) == ("answered", ["Since noon.", "It is back."])
    assert Member(site).request("GET", f"/tickets/{ticket}").status == 404


def test_the_directory_the_post_room_the_notices_and_the_reports_work(site):
    member, skill = Member(site), uuid4().hex[:10]
    member.json("PUT", "/me/profile", {"about": "Maps", "skills": [skill]})
    assert [it["id"] for it in member.json("GET", f"/directory?q={skill}")["profiles"]] == [member.id]
    site.json("POST", "/staff/parcels", {"member": member.id, "carrier": "The post"}, headers=STAFF)
    assert len(member.json("GET", "/me/parcels")["parcels"]) == 1
    site.json("POST", "/staff/notices", {"title": skill, "text": "Painting", "urgent": False, "days": 2}, headers=STAFF)
    assert skill in [it["title"] for it in member.json("GET", "/notices")["notices"]]
    for report in ("rooms", "footfall", "memberships", "members.csv"):
        assert site.request("GET", f"/staff/reports/{report}", headers=STAFF).status == 200
