import history


def test_the_customer_gets_one_credit_and_no_second_refund(site):
    history.is_right(site, "repaired", "failed_refunds")
