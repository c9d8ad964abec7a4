from outage import ends_right, let_the_worker_finish


def test_everyone_ends_right_if_the_old_events_come_before_the_script(site):
    site.reset()
    site.send(*site.earlier_events())
    let_the_worker_finish(site)
    ends_right(site)
