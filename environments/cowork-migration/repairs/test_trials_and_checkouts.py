from support import DAY, Member, now
from timeline import Timeline, billed_at, notices, was_told


def test_trials_and_open_checkouts_begin_at_their_old_price(site):
    weeks = Timeline(site)
    trying, long_trial, changing = (weeks.member("desk", trial_offered=True) for _ in range(3))
    long_trial.in_dashboard(trial_end=now(site) + 20 * DAY, proration_behavior="none")
    paying, paying_for_trial, asking_again = Member(site), Member(site), Member(site)
    paying_for_trial.staff("PATCH", body={"trial_offered": True})
    sessions = [it.checkout("flex") for it in (paying, paying_for_trial, asking_again)]
    site.idle()
    weeks.launch()
    assert [notices(it) for it in (trying, long_trial, paying)] == [1, 1, 0]
    assert paying.is_open(sessions[0])
    paying.pay(sessions[0])
    paying_for_trial.pay(sessions[1])
    asking_again.join("flex")
    changing.change("flex")
    weeks.settle()
    assert [notices(it) for it in (paying, paying_for_trial, asking_again)] == [1, 1, 0]
    assert trying.status() == changing.status() == "trialing"
    weeks.live_to(54)

    def paid(member):
        return [it["amount"] for it in member.charges()], member.credits()

    assert paid(trying) == paid(long_trial) == ([30000, 33000], 10 + 12)
    assert paid(paying) == paid(paying_for_trial) == ([15000, 17000], 4 + 5)
    assert paid(changing) == paid(asking_again) == ([17000, 17000], 5 + 5)
    assert all(was_told(it, billed_at(it, -1)) for it in (trying, long_trial, paying, paying_for_trial))
