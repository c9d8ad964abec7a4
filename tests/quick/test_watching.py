"""How long a trial that passed is watched, in case work lands late."""

from types import SimpleNamespace

import pytest

from faultlab.engine.outcome import QUICK, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.ended_trial import EndedTrial
from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.faults.deliveries.late import Late
from graders.history import Observed, Reading, Reconciled

RIGHT = Observed("pay", "a", (Reading("credits", 1, (1,)),))
REPAIRED = Reconciled(0, "", 1, "credits", "early")


@pytest.mark.parametrize(
    ("fault", "before", "lag", "seconds"),
    [(Duplicate, (), 0, 3), (Late, (), 0.1, 0), (Late, (REPAIRED,), 0.1, 3), (Late, (REPAIRED,), 0, 0)],
    ids=["a repeat", "no repeat", "a repair that leaves work to a worker", "a repair that does all itself"],
)
def test_a_whole_deadline_where_work_may_still_be_on_its_way(fault, before, lag, seconds):
    history = [*before, RIGHT]
    state = SimpleNamespace(profile=AppProfile(3, lag=lag), care=QUICK, history=history, skipped=0)
    trial = EndedTrial(Outcome(Plan((), (fault("pay"),)), tuple(history)), SimpleNamespace(state=state))
    assert trial.watch_until - trial.ended == pytest.approx(seconds)
