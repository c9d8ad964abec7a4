import history


def test_a_debit_on_any_page_is_followed(site):
    history.is_right(site, "repaired", "debits")
