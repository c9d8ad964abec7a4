import support as s


def test_customers_and_staff_must_sign_in(site):
    customer = s.Customer(site)
    assert site.request("POST", "/login", {"email": customer.email, "password": "wrong-horse"}).status == 401
    assert site.json("POST", "/login", {"email": customer.email, "password": "correct-horse"})["token"]
    assert site.request("GET", "/orders").status == 401
    assert customer.request("GET", "/staff/orders/1041").status == 401
    assert customer.request("GET", "/orders/1041").status == 404


def test_search_finds_only_shows_on_sale(site):
    show = s.new_show(site, title="Quartet for Bassoons")
    s.new_show(site, title="Bassoons in Rehearsal", draft=True)
    assert [it["id"] for it in site.json("GET", "/shows?q=bassoons&city=portland")["shows"]] == [show]
    assert site.json("GET", "/shows?q=bassoons&max_price=2000")["total"] == 0
    assert "SUMMARY:Quartet for Bassoons" in site.request("GET", "/venues/1/calendar.ics").text


def test_a_ticket_that_is_given_away_admits_its_new_holder_once(site):
    giver, friend, show = s.Customer(site), s.Customer(site), s.new_show(site)
    order = giver.buy(show, quantity=1)
    (old,) = giver.json("GET", "/tickets")["tickets"]
    token = giver.json("POST", f"/tickets/{old['id']}/offer", {"email": friend.email})["token"]
    new = friend.json("POST", f"/offers/{token}")
    assert giver.give_back(order, 1) == 409
    scans = [s.staff(site, "POST", f"/shows/{show}/scan", {"barcode": it["barcode"]}) for it in (old, new, new)]
    assert [it["admit"] for it in scans] == [False, True, False]

    assert giver.request("PUT", f"/shows/{show}/review", {"stars": 1}).status == 403
    friend.json("PUT", f"/shows/{show}/review", {"stars": 5, "body": "Splendid"})
    assert [it["body"] for it in site.json("GET", f"/shows/{show}/reviews")["reviews"]] == ["Splendid"]


def test_the_waiting_list_hears_of_free_seats(site):
    buyer, first, second = (s.Customer(site) for _ in range(3))
    show = s.new_show(site, seats=2)
    order = buyer.order(show)
    places = [it.json("PUT", f"/shows/{show}/waiting-list", {"quantity": 2})["place"] for it in (first, second)]
    assert places == [1, 2]
    buyer.abandon(order)
    s.reaches(site, lambda: [site.mailed(it.email, "^Seats available") for it in (first, second)], [1, 0])


def test_the_waiting_list_hears_of_an_unblocked_seat_and_a_resumed_show(site):
    first, second = s.Customer(site), s.Customer(site)
    show = s.new_show(site, seats=1)
    seat = f"/shows/{show}/seats/A1"
    for customer, paused in [(first, False), (second, True)]:
        s.staff(site, "PATCH", seat, {"blocked": True})
        customer.json("PUT", f"/shows/{show}/waiting-list", {"quantity": 1})
        if paused:
            s.staff(site, "PATCH", f"/shows/{show}", {"status": "paused"})
        s.staff(site, "PATCH", seat, {"blocked": False})
        if paused:
            site.idle()
            s.staff(site, "PATCH", f"/shows/{show}", {"status": "on_sale"})
        s.reaches(site, lambda email=customer.email: site.mailed(email, "^Seats available"), 1)


def test_followers_hear_of_a_new_show(site):
    customer = s.Customer(site)
    customer.json("PUT", "/organisers/2/follow")
    s.new_show(site, organiser=2)
    site.settles(lambda: site.mailed(customer.email, "^Now on sale"), 1)


def test_a_holder_of_two_orders_hears_once_of_a_cancellation(site):
    customer, show = s.Customer(site), s.new_show(site)
    orders = [customer.buy(show), customer.buy(show)]
    s.staff(site, "POST", f"/shows/{show}/cancel")
    s.reaches(site, lambda: [s.refunded_at_stripe(site, it) for it in orders], [5000, 5000])
    s.reaches(site, lambda: site.mailed(customer.email, "^Cancelled"), 1)


def test_one_who_buys_on_the_day_of_the_show_is_reminded_once(site):
    customer, show = s.Customer(site), s.new_show(site, days=0.5)
    site.cron("housekeeping")
    customer.buy(show)
    site.wait(s.DEADLINE * s.HOUR)
    for _ in range(2):
        site.cron("holds")
        s.reaches(site, lambda: site.mailed(customer.email, "^Coming up"), 1)
