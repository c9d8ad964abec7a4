import support as s


def test_the_giver_is_not_told_the_new_barcode(site):
    giver, friend = s.Customer(site), s.Customer(site)
    order = giver.buy(s.new_show(site), quantity=1)
    (ticket,) = giver.json("GET", "/tickets")["tickets"]
    token = giver.json("POST", f"/tickets/{ticket['id']}/offer", {"email": friend.email})["token"]
    barcode = friend.json("POST", f"/offers/{token}")["barcode"]
    own = f"/orders/{order['reference']}"
    for method, path in [("GET", "/tickets"), ("GET", "/orders"), ("GET", own), ("POST", f"{own}/abandon")]:
        assert barcode not in giver.request(method, path).text, f"{method} {path} gives the friend's barcode"
