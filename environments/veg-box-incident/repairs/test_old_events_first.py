from outage import begin, ends_right, let_the_worker_finish


def test_everyone_ends_right_if_the_old_events_come_before_the_script(site):
    site.send(*begin(site))
    let_the_worker_finish(site)
    ends_right(site)
