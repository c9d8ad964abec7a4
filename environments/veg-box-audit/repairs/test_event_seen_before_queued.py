from support import Customer


def test_a_top_up_counts_whichever_commit_fails(site):
    for nth in range(1, 5):
        customer = Customer(site)
        session = customer.open("/me/top-ups", amount=2500)
        site.idle()
        site.pay(session)
        failure = site.fail_commit("error", nth=nth)
        site.idle()
        site.recovers(customer.wallet, 2500)
        if not failure.struck:
            assert nth > 1, "the app stored nothing"
            break
