from urllib.parse import urlsplit

import support as s


def test_the_givers_calendar_does_not_hold_the_new_barcode(site):
    giver, friend = s.Customer(site), s.Customer(site)
    giver.buy(s.new_show(site))
    ticket = giver.json("GET", "/tickets")["tickets"][0]
    token = giver.json("POST", f"/tickets/{ticket['id']}/offer", {"email": friend.email})["token"]
    barcode = friend.json("POST", f"/offers/{token}")["barcode"]
    feed = site.request("GET", urlsplit(giver.json("POST", "/me/calendar")["url"]).path).text
    assert "BEGIN:VEVENT" in feed
    assert barcode not in feed.replace("\r\n ", "")
