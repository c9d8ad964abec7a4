import history


def test_a_second_run_and_old_events_change_nothing(site):
    history.is_right(site, "repeated")
