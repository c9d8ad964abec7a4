import support as s


def test_a_customer_whose_address_has_capitals_gets_the_ticket_offered_to_it(site):
    giver, address = s.Customer(site), "Robin.Vale@mail.example"
    token = site.json("POST", "/signup", {"email": address, "password": "correct-horse"})["token"]
    friend = {"Authorization": f"Bearer {token}"}
    giver.buy(s.new_show(site), quantity=1)
    (ticket,) = giver.json("GET", "/tickets")["tickets"]
    offer = giver.json("POST", f"/tickets/{ticket['id']}/offer", {"email": address})["token"]
    site.json("POST", f"/offers/{offer}", headers=friend)
    assert [it["id"] for it in site.json("GET", "/tickets", headers=friend)["tickets"]] == [ticket["id"]]
