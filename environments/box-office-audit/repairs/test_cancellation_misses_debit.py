import support as s


def test_a_debit_that_clears_after_the_show_was_cancelled_is_refunded(site):
    show = s.new_show(site)
    order = s.Customer(site).order(show)
    s.pay(site, order, s.DEBIT)
    s.reaches(site, lambda: s.seen(site, order)["status"], "clearing")
    s.staff(site, "POST", f"/shows/{show}/cancel")
    site.idle()
    s.end_debit(site, order, cleared=True)
    site.recovers(
        lambda: (s.refunded_at_stripe(site, order), s.share(site, order), "valid" in s.tickets(site, order)),
        (5000, 0, False),
        s.DEADLINE,
    )
